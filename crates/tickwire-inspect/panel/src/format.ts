/** Numbers and names, for people. */

export type Format = (value: number) => string;

const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

export const count: Format = whole.format;

export const number: Format = (value) =>
  Math.abs(value) >= 100 ? count(value) : significant.format(value);

export const percent: Format = (share) => `${number(Math.round(share * 1000) / 10)}%`;

/** To the digit that the command's report prints. */
export const finePercent: Format = (share) => `${(share * 100).toFixed(1)}%`;

/** Long fractions in a value's text, cut to what can be read. */
export function shortFractions(text: string): string {
  return text.replace(
    /(?<![\w.])\d+\.\d{7,}/g,
    (digits) => `${Number(Number(digits).toPrecision(7))}`,
  );
}

export const millis: Format = (ms) =>
  ms > 0 && ms < 0.9995 ? `${number(ms * 1000)} µs` : `${number(ms)} ms`;

export const bits: Format = (value) => {
  const power = value < 999.5 ? 0 : Math.min(Math.floor(Math.log10(value / 0.9995) / 3), 4);
  return `${number(value / 1000 ** power)} ${["", "k", "M", "G", "T"][power]}bit`;
};

export const clock: Format = (ms) => {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
};

/** A dash for what was not measured. */
export function measured(value: number | null | undefined, format: Format): string {
  return value == null ? "–" : format(value);
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

/** The least of 1, 2 or 5 × 10ⁿ that is at least `value`, which is above zero. */
export function snapScale(value: number): number {
  const power = Math.floor(Math.log10(value));
  const steps = [1, 2, 5, 10].map((step) => Number(`${step}e${power}`));
  return steps.find((step) => step >= value) ?? value;
}

/** What all the names start with, up to a separator. Names in brackets are not the game's own. */
export function sharedPrefix(names: readonly string[]): string {
  const [first, ...others] = names.filter((name) => !name.startsWith("("));
  if (first === undefined || others.length === 0) return "";
  const ends = [...first.matchAll(/(::|[./_])(?=.)/g)].map((mark) => mark.index + mark[0].length);
  const shared = (prefix: string) => others.every((n) => n.startsWith(prefix) && n !== prefix);
  return ends.map((end) => first.slice(0, end)).findLast(shared) ?? "";
}
