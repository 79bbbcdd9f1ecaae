// Bundles the page into the crate's `assets/`, or into the folder given.
import { copyFile, readFile } from "node:fs/promises";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "../assets";
const notices = await Promise.all(
  ["preact", "uplot"].map(async (name) => {
    return `${name}\n\n${await readFile(`node_modules/${name}/LICENSE`, "utf8")}`;
  }),
);

await build({
  entryPoints: ["src/main.tsx", "src/style/index.css"],
  entryNames: "panel",
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  banner: { js: `/*! This bundle includes:\n\n${notices.join("\n")}*/` },
});
await copyFile("src/index.html", `${outdir}/index.html`);
