// mayfly as a tool for a model.

import type { Tools } from "./functions.js";
import type { Engines, Input, Result, RunOptions } from "./types.js";

export interface ToolOptions {
  files?: readonly Input[] | undefined;
  /** With a notebook, variables and files carry over from one call of the tool to the next. */
  notebook?: string | undefined;
  user?: string | undefined;
  /** The description has the stubs of these functions. */
  tools?: Tools | undefined;
}

const nothingCarries = "Nothing carries over from one call to the next.";
const notebookCarries =
  "Variables, imports and files carry over from one call to the next, as in a notebook, " +
  "and a reply names what was left behind.";
const functionsExist =
  "These functions are already defined, and the code can call them. One that fails raises mayfly.ToolError.";

/** A tool's definition. Answer the model's call with `client.run(code, tool.options)`. */
export class Tool {
  readonly name = "run_python";
  readonly description: string;

  /** The JSON schema of the arguments. */
  readonly schema = {
    type: "object" as const,
    properties: { code: { type: "string" as const, description: "The Python to run" } },
    required: ["code"],
    additionalProperties: false,
  };

  /** These give a run the files, the notebook and the functions that the description tells of. */
  readonly options: RunOptions;

  constructor(server: Engines, options: ToolOptions, stubs: string) {
    this.description = describe(server, options) + (stubs && `\n${functionsExist}\n\n${stubs}`);
    // The files go with every call, which must not undo what the model has done to them.
    this.options = options.notebook ? { ...options, keepEdits: true } : options;
  }

  /** Returns an item of `tools` for the Messages API. */
  forAnthropic() {
    return { name: this.name, description: this.description, input_schema: this.schema };
  }

  /** Returns an item of `tools` for the Chat Completions API. */
  forOpenAI() {
    const definition = { name: this.name, description: this.description, parameters: this.schema };
    return { type: "function" as const, function: definition };
  }
}

function describe({ engines, limits }: Engines, { files = [], notebook }: ToolOptions): string {
  const packages = [...new Set(engines.flatMap((engine) => engine.packages))].sort();
  const lines = [
    "Runs Python in a new sandbox, and returns what it printed and the value of its last expression. " +
      `${notebook ? notebookCarries : nothingCarries} There is no network, and nothing can be installed.`,
    `Modules: ${["the standard library", ...packages].join(", ")}.`,
    `After "import mayfly", mayfly.sql("SELECT count(*) FROM 'a.csv'") queries a CSV, .xlsx, Parquet or JSON file.`,
    `Limits: ${limits.timeout_ms / 1000} s, ${Math.floor(limits.memory_bytes / 2 ** 20)} MiB.`,
  ];
  if (files.length > 0) {
    lines.push(`Files in the working folder: ${files.map((file) => JSON.stringify(file.name)).join(", ")}.`);
  }
  return lines.join("\n");
}

/** Returns a result as text, cut to about `limit` characters. */
export function forModel(result: Result, limit = 8000): string {
  const lines = [...parts(result)].filter((part) => part !== "").map((part) => part.replace(/\n$/, ""));
  return shorten(lines.join("\n"), limit) || "The code ran, and printed nothing.";
}

function* parts(result: Result): Generator<string> {
  yield result.stdout;
  for (const display of result.displays) {
    if (display.mime === "text/plain") {
      yield new TextDecoder().decode(display.data);
    }
  }
  yield result.stderr;
  yield result.value?.text ?? "";
  for (const file of result.files) {
    yield `[wrote ${JSON.stringify(file.name)}, ${file.size} bytes]`;
  }
  if (result.notebook?.step === 0) {
    yield "[nothing of this call was kept for later ones]";
  }
  for (const { name, reason } of result.notebook?.left_behind ?? []) {
    yield `[${name} is left behind: ${reason}]`;
  }
  if (!result.error) {
    return;
  }
  const { type, message, traceback = "" } = result.error;
  yield traceback;
  if (traceback === "" || !traceback.includes(message)) {
    yield `[${result.status}] ${type}: ${message}`;
  }
}

/** Keeps the head and the tail. It cuts between characters, since models' APIs refuse half of a surrogate pair. */
function shorten(text: string, limit: number): string {
  const characters = Array.from(text);
  if (characters.length <= limit) {
    return text;
  }
  const half = Math.floor(limit / 2);
  const head = characters.slice(0, half).join("");
  const tail = characters.slice(characters.length - half).join("");
  return `${head}\n[… ${characters.length - 2 * half} characters left out …]\n${tail}`;
}
