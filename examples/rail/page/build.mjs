// Bundles the page into the example's `assets/`, or into the folder given.
import { copyFile, readFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "../assets";
const licence = async (name) => `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`)}`;
const notices = await Promise.all(["preact", "uplot"].map(licence));

await build({
  entryPoints: ["src/main.tsx", "src/page.css"],
  entryNames: "page",
  // The inspector's chart must find this package's uPlot, whether or not its own is installed.
  alias: { uplot: "uplot" },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  banner: { js: `/*! This bundle includes:\n\n${notices.join("\n")}*/` },
});
await copyFile("src/index.html", `${outdir}/index.html`);
