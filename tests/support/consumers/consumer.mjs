// This script loads exported folders with the tokenizer of transformers.js, and prints each one's ids.
// Usage: node consumer.mjs PACKAGE ROOT, where PACKAGE is its folder and ROOT is as for consumer.py.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [library, root] = process.argv.slice(2);
const { Tokenizer } = createRequire(import.meta.url)(join(library, "dist/tokenizers.cjs"));
const read = (...parts) => JSON.parse(readFileSync(join(root, ...parts), "utf8"));

const results = {};
for (const { name } of readdirSync(root, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
  try {
    const tokenizer = new Tokenizer(read(name, "tokenizer.json"), read(name, "tokenizer_config.json"));
    results[name] = { ids: read("texts.json").map((text) => tokenizer.encode(text).ids) };
  } catch (error) {
    results[name] = { error: String(error).slice(0, 300) };
  }
}
console.log(JSON.stringify(results));
