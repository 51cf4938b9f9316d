// Bundles each directory of ui/ into static/: NAME/main.ts, with the style sheets that it imports,
// becomes NAME.js and NAME.css. The bundles are committed, so that building Heddle needs only Go.
import { build } from "esbuild";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const entryPoints = readdirSync("ui")
  .map((name) => ({ in: `ui/${name}/main.ts`, out: name }))
  .filter((entry) => existsSync(entry.in));

const { metafile } = await build({
  entryPoints,
  outdir: "static",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
  metafile: true,
});

// Minifying drops the packages' copyright notices, which their licences require with every copy.
const packages = new Set(Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].sort().map((dir) => {
  const { name, version } = JSON.parse(readFileSync(`${dir}/package.json`, "utf8"));
  return `==== ${name} ${version} ====\n\n${readFileSync(`${dir}/LICENSE`, "utf8").trim()}\n`;
});
writeFileSync("static/licenses.txt", ["Heddle's pages hold these packages.\n", ...notices].join("\n"));
