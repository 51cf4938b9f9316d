// Bundles each directory of ui/ into static/: NAME/main.ts, with the style sheets that it imports,
// becomes NAME.js and NAME.css. The bundles are committed, so that building Heddle needs only Go.
import { build } from "esbuild";
import { existsSync, readdirSync } from "node:fs";

const entryPoints = readdirSync("ui")
  .map((name) => ({ in: `ui/${name}/main.ts`, out: name }))
  .filter((entry) => existsSync(entry.in));

await build({
  entryPoints,
  outdir: "static",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});
