/** Tables as tab-separated text that a spreadsheet opens. Needs no view library. */

/** A string is text, a number is a number, and `null` was not measured. */
export type Cell = string | number | null;

function field(cell: Cell): string {
  if (typeof cell !== "string") return Number.isFinite(cell) ? String(cell) : "";
  const line = cell.replace(/\p{Cc}/gu, " ");
  // A spreadsheet runs a cell that starts with one of these as a formula, even in quotes.
  const text = /^\s*[=+\-@]/.test(line) ? `'${line}` : line;
  return text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toTsv(rows: readonly (readonly Cell[])[]): string {
  return rows.map((row) => `${row.map(field).join("\t")}\n`).join("");
}

/** Saves `rows` as `NAME.tsv`, with the byte order mark that Excel needs to read UTF-8. */
export function downloadTsv(name: string, rows: readonly (readonly Cell[])[]): void {
  const file = new Blob(["\uFEFF", toTsv(rows)], { type: "text/tab-separated-values" });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `${name}.tsv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
