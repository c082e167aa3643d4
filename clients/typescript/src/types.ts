// What is sent and what comes back. Replies keep the names of their fields in /openapi.json.

import type { Tools } from "./functions.js";
import type { components } from "./openapi.js";

export type Schemas = components["schemas"];

/** A reply in which the named lists are never null. */
export type WithLists<T, Name extends keyof T> = Omit<T, Name> & { [K in Name]-?: NonNullable<T[K]> };

/** A part of a reply whose base64 has been decoded. */
export type WithData<T> = Omit<T, "base64"> & { data: Uint8Array<ArrayBuffer> };

/** A file that the server keeps. */
export type Upload = Schemas["Upload"];

/** Why a run did not succeed. */
export type RunError = Schemas["Error"];

/** Rich output, such as a figure. */
export type Display = WithData<Schemas["Display"]>;

/** A file that the code made or changed. */
export type ResultFile = WithData<Schemas["ResultFile"]>;

/** What a run did to its notebook. `step` is 0 if it changed nothing. */
export type NotebookStep = WithLists<Schemas["NotebookStep"], "revived" | "left_behind">;

/** What a run did. The code chose its texts: trust them no more than the code. */
export interface Result extends Omit<WithLists<Schemas["Result"], "truncated">, "displays" | "files" | "notebook"> {
  /** Whether the status is "success". */
  ok: boolean;
  displays: Display[];
  files: ResultFile[];
  notebook?: NotebookStep;
}

/** A part of a stream. After "escalated", discard what came before. "result" is last. */
export type RunEvent = { kind: "stdout" | "stderr" | "escalated"; text: string } | { kind: "result"; result: Result };

/** A call that the code has made. The server has checked it against the tool's schema. */
export type ToolCall = Omit<Schemas["ToolCall"], "arguments"> & { arguments: Record<string, unknown> };

/** A run that waits until one `resume` answers all of its calls. */
export type Waiting = Omit<Schemas["Waiting"], "calls"> & { calls: ToolCall[] };

/** The answer to the call that has its id. The code gets an error as mayfly.ToolError. */
export type ToolResult = { id: string; result: unknown } | { id: string; error: string };

/** What a run would do. The verdict is "allowed", or the status with which it would end. */
export type Explanation = WithLists<Schemas["Explanation"], "imports">;

/** A place where code can run, and what it has. */
export type Engine = WithLists<Schemas["Info"], "modules" | "packages">;

/** What a server has. */
export interface Engines {
  engines: Engine[];
  limits: Schemas["Limits"];
}

/** What is in a table's file. */
export type Description = WithLists<Schemas["Description"], "columns" | "sample" | "notes" | "flagged">;

/** A notebook's steps. Only `Client.notebook` fills in the contents. */
export type Notebook = WithLists<Schemas["Notebook"], "steps" | "contents">;

/** The audit trail's account of a run. It has the code and the error's message only with audit.content. */
export type RunRecord = Schemas["RunRecord"];

/** The newest runs that match, oldest first. `before` gets earlier ones, if there are any. */
export type RunPage = WithLists<Schemas["RunPage"], "runs">;

/** What a file holds. A string is its text, never a path. */
export type Content = string | Uint8Array | ArrayBuffer | Blob;

/** A Blob with a name, as a `File` is. */
export type NamedBlob = Blob & { readonly name: string };

/** A file for a run. */
export type Input = Upload | NamedBlob | { name: string; content: Content };

/** The options of every call. */
export interface CallOptions {
  /** Aborting it ends the call, and a run with it. The call then throws the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** The options of a call that can be made for an end user. */
export interface UserOptions extends CallOptions {
  /** An end user beneath the key's user. */
  user?: string | undefined;
}

/** The options of `records`. A run must match all that are given. */
export interface RunFilter extends UserOptions {
  status?: string | undefined;
  engine?: string | undefined;
  /** Only runs that reached for the network. */
  egress?: boolean | undefined;
  /** A time, or how long ago, such as "24h". */
  since?: Date | string | undefined;
  /** The most runs on the page. */
  limit?: number | undefined;
  /** The `before` of the last page. */
  before?: string | undefined;
}

/** The options of `run`, `stream`, `start` and `explain`. */
export interface RunOptions extends UserOptions {
  /** A list of files, or their contents by name. */
  files?: readonly Input[] | Readonly<Record<string, Content | Upload>> | undefined;
  stdin?: string | undefined;
  engine?: "auto" | "wasm" | "gvisor" | undefined;
  /** Lowers the server's time limit. */
  timeoutMs?: number | undefined;
  /** Lowers the server's memory limit. */
  memoryBytes?: number | undefined;
  /** Carries variables and files from one run to the next. */
  notebook?: string | undefined;
  /** A file that is sent again unchanged stays as the notebook has it. */
  keepEdits?: boolean | undefined;
  /** Takes the code for plain Python, with no magics or other habits of a notebook's cell. */
  script?: boolean | undefined;
  /** Gives the value and each display a bundle, which has all of its forms. */
  bundles?: boolean | undefined;
  /** The application's functions that the code may call. */
  tools?: Tools | undefined;
}
