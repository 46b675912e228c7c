// Writes src/generated from the Python source. With --check, fails instead if that would change anything.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const NOTICE = "// Made by `npm run generate`. Do not edit.\n\n";

const described = execFileSync("python", ["scripts/describe.py"], { maxBuffer: 2 ** 26 });
const { schema, constants } = JSON.parse(described);
// The client names an operation by its id, and takes every refusal alike.
for (const { post, get } of Object.values(schema.paths)) {
  const operation = post ?? get;
  operation.responses = { 200: operation.responses[200] };
  delete operation.parameters;
  delete operation.requestBody?.content["application/vnd.memvouch.files+json"];
}
// A reply leaves out the fields that have their default.
const types = await openapiTS(schema, { defaultNonNullable: false, emptyObjectsUnknown: true });

const files = {
  "src/generated/schema.ts": astToString(types.filter((node) => node.name?.escapedText !== "paths")),
  "src/generated/constants.ts": Object.entries(constants)
    .map(([name, value]) => `export const ${name} = ${JSON.stringify(value, null, 2)} as const;\n`)
    .join(""),
};
for (const [path, code] of Object.entries(files)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, NOTICE + code);
  } else if (readFileSync(path, "utf8") !== NOTICE + code) {
    console.error(`${path} differs from the server. Run: npm --prefix clients/typescript run generate`);
    process.exitCode = 1;
  }
}
