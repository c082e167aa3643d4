// From what callers give to the JSON of requests.

import { encodeTools } from "./functions.js";
import type { Content, Input, RunOptions, Schemas, Upload } from "./types.js";

/** More arguments than this at once could overflow the stack. */
const charactersAtOnce = 8192;

const runOptions: (keyof RunOptions)[] = [
  "files",
  "stdin",
  "engine",
  "timeoutMs",
  "memoryBytes",
  "user",
  "notebook",
  "keepEdits",
  "script",
  "bundles",
  "tools",
];

export async function encodeRun(code: string, options: RunOptions): Promise<string> {
  const { files = [], stdin, engine, timeoutMs, memoryBytes, user, notebook, keepEdits, script, bundles } = options;
  checkNames(options, runOptions);
  // JSON would turn such a number into null, and the limit would silently be the server's.
  if (!Number.isFinite(timeoutMs ?? 0) || !Number.isFinite(memoryBytes ?? 0)) {
    throw new TypeError("timeoutMs and memoryBytes must be finite numbers");
  }
  const encoded = await Promise.all(namedContents(files).map(([name, content]) => encodeFile(name, content)));
  const request: Schemas["Request"] = {
    code,
    stdin,
    engine,
    user,
    notebook,
    script,
    bundles,
    timeout_ms: timeoutMs,
    memory_bytes: memoryBytes,
    files: encoded.map((file) => ({ ...file, keep_edits: keepEdits })),
    tools: options.tools && encodeTools(options.tools),
  };
  return JSON.stringify(request);
}

/** Refuses a misspelt option, which the compiler does not always see and JavaScript never does. */
export function checkNames<T extends object>(options: T, names: (keyof T)[]): void {
  const known: unknown[] = [...names, "signal"];
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`there is no option "${unknown}": the options are ${known.join(", ")}`);
  }
}

function namedContents(files: NonNullable<RunOptions["files"]>): [string, Content | Upload][] {
  if (Array.isArray(files)) {
    return files.map(namedContent);
  }
  // A Map or a lone File has no entries of its own, and would be taken for no files at all.
  if (Object.prototype.toString.call(files) !== "[object Object]") {
    throw new TypeError("files must be an array, or a plain object of contents by name");
  }
  return Object.entries<Content | Upload>(files as Record<string, Content | Upload>);
}

function namedContent(file: Input): [string, Content | Upload] {
  if (typeof (file as Partial<Input> | null)?.name !== "string") {
    throw new TypeError('a file in a list must be an Upload, a File or { name, content }: for a path, use "openFile"');
  }
  return [file.name, "content" in file ? file.content : file];
}

async function encodeFile(name: string, content: Content | Upload): Promise<Schemas["File"]> {
  if (typeof content === "string") {
    return { name, text: content };
  }
  if (isUpload(content)) {
    return { name, id: content.id };
  }
  return { name, base64: toBase64(new Uint8Array(await toBlob(content).arrayBuffer())) };
}

export function toBase64(bytes: Uint8Array): string {
  let characters = "";
  for (let start = 0; start < bytes.length; start += charactersAtOnce) {
    characters += String.fromCharCode(...bytes.subarray(start, start + charactersAtOnce));
  }
  return btoa(characters);
}

function isUpload(content: unknown): content is Upload {
  return typeof (content as Partial<Upload> | null)?.id === "string";
}

export function toBlob(content: Content): Blob {
  if (content instanceof Blob) {
    return content;
  }
  // A Blob would take anything else too, as the text "[object Object]".
  if (typeof content === "string" || ArrayBuffer.isView(content) || (content as unknown) instanceof ArrayBuffer) {
    return new Blob([content]);
  }
  throw new TypeError("a file's content must be a string, a Uint8Array, an ArrayBuffer or a Blob");
}
