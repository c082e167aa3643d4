import { Caller, encodeResults } from "./calls.js";
import { type ClientOptions, collect, Connection } from "./connection.js";
import { APIError } from "./errors.js";
import { readEvents } from "./events.js";
import { encodeTools, type Tools } from "./functions.js";
import { toReply, withLists } from "./replies.js";
import { checkNames, encodeRun, toBlob } from "./requests.js";
import { Driver, end, resume } from "./runs.js";
import { Tool, type ToolOptions } from "./tool.js";
import type * as types from "./types.js";

export interface UploadOptions extends types.UserOptions {
  /** The name under which code finds the file. It defaults to a File's own. */
  name?: string | undefined;
}

export interface DescribeOptions extends types.UserOptions {
  /** The keywords of `mayfly.read_table`, such as `{ sheet: "2025" }`. */
  reader?: Record<string, unknown> | undefined;
}

export interface DeleteNotebookOptions extends types.UserOptions {
  /** It is no error if no run has made the notebook. */
  missingOk?: boolean | undefined;
}

/** A client of `mayfly serve`. Any number of calls may be in progress at once. */
export class Client {
  readonly #connection: Connection;

  constructor(options: ClientOptions = {}) {
    this.#connection = new Connection(options);
  }

  /** Runs the code in a new sandbox, and makes its calls to `tools`. Whatever the code does, there is a result. */
  async run(code: string, options: types.RunOptions = {}): Promise<types.Result> {
    const driver = this.#driver(options);
    return driver.finish(await this.start(code, options));
  }

  /** Runs the code, and yields its output as it comes. Leaving the loop early ends the run. */
  async *stream(code: string, options: types.RunOptions = {}): AsyncGenerator<types.RunEvent, void> {
    const driver = this.#driver(options);
    const call = { body: await encodeRun(code, options), accept: "text/event-stream", signal: options.signal };
    const { chunks, hangUp, requestId } = await this.#connection.open("post", "/v1/run", call);
    try {
      yield* driver.follow(readEvents(chunks, requestId));
    } finally {
      hangUp();
    }
  }

  /** Runs the code until it first calls a tool. Answering is left to you: see `resume`. */
  async start(code: string, options: types.RunOptions = {}): Promise<types.Result | types.Waiting> {
    const body = await encodeRun(code, options);
    return toReply(await this.#connection.json("post", "/v1/run", { body, signal: options.signal }));
  }

  /** Answers all of the calls that a run waits for. */
  async resume(
    run: types.Waiting | string,
    results: readonly types.ToolResult[],
    options: types.CallOptions = {},
  ): Promise<types.Result | types.Waiting> {
    return toReply(await resume(this.#connection, idOf(run), encodeResults(results, true), options.signal));
  }

  /** Ends a run that has waited for tools. */
  async end(run: types.Waiting | string, options: types.CallOptions = {}): Promise<void> {
    await end(this.#connection, idOf(run), options.signal);
  }

  /** Returns the tools as Python signatures and docstrings, for a model's prompt. */
  async stubs(tools: Tools, options: types.CallOptions = {}): Promise<string> {
    const body = JSON.stringify({ tools: encodeTools(tools) });
    const { text } = await this.#connection.json("post", "/v1/stubs", { body, signal: options.signal });
    return text;
  }

  #driver({ tools, signal }: types.RunOptions): Driver {
    return new Driver(this.#connection, new Caller(tools, this.#connection.silenceMs), signal);
  }

  /** Says whether the code would run, and where, without running it. */
  async explain(code: string, options: types.RunOptions = {}): Promise<types.Explanation> {
    const body = await encodeRun(code, options);
    return withLists(await this.#connection.json("post", "/v1/explain", { body, signal: options.signal }), "imports");
  }

  /** Returns the available engines, and the limits. */
  async engines(options: types.CallOptions = {}): Promise<types.Engines> {
    const { engines, limits } = await this.#connection.json("get", "/v1/engines", { signal: options.signal });
    return { engines: (engines ?? []).map((engine) => withLists(engine, "modules", "packages")), limits };
  }

  /** Defines `run_python` for a model, from what the server has and the files that the code will get. */
  async tool(options: ToolOptions & types.CallOptions = {}): Promise<Tool> {
    checkNames(options, ["files", "notebook", "user", "tools"]);
    const { signal, ...rest } = options;
    const stubs = rest.tools ? await this.stubs(rest.tools, { signal }) : "";
    return new Tool(await this.engines({ signal }), rest, stubs);
  }

  /** Stores a file, for many runs to use. */
  async upload(content: types.Content, options: UploadOptions = {}): Promise<types.Upload> {
    const { query, signal } = forUser(options, "name");
    const body = toBlob(content);
    const name = options.name ?? (body as Partial<types.NamedBlob>).name;
    if (name === undefined) {
      throw new TypeError('the file has no name: give the option "name", or for a path, use "openFile"');
    }
    return this.#connection.json("post", "/v1/files", { query: { ...query, name }, body, signal });
  }

  /** Lists the uploads, oldest first. */
  async files(options: types.UserOptions = {}): Promise<types.Upload[]> {
    const { files } = await this.#connection.json("get", "/v1/files", forUser(options));
    return files ?? [];
  }

  /** Looks an upload up by its id. */
  async file(file: types.Upload | string, options: types.UserOptions = {}): Promise<types.Upload> {
    return this.#connection.json("get", "/v1/files/{id}", { ...forUser(options), name: idOf(file) });
  }

  /** Says what is in an uploaded CSV, .xlsx, Parquet or JSON file. */
  async describe(file: types.Upload | string, options: DescribeOptions = {}): Promise<types.Description> {
    const { query, signal } = forUser(options, "reader");
    const call = { name: idOf(file), query: { ...query, options: JSON.stringify(options.reader ?? {}) }, signal };
    const description = await this.#connection.json("get", "/v1/files/{id}/describe", call);
    return withLists(description, "columns", "sample", "notes", "flagged");
  }

  /** Returns an upload's content. */
  async download(file: types.Upload | string, options: types.UserOptions = {}): Promise<Uint8Array<ArrayBuffer>> {
    const call = { ...forUser(options), name: idOf(file) };
    const { chunks } = await this.#connection.open("get", "/v1/files/{id}/content", call);
    const content = await collect(chunks);
    return new Uint8Array(await content.arrayBuffer());
  }

  /** Deletes an upload. */
  async delete(file: types.Upload | string, options: types.UserOptions = {}): Promise<void> {
    await this.#connection.json("delete", "/v1/files/{id}", { ...forUser(options), name: idOf(file) });
  }

  /** Lists the notebooks, with their latest steps. */
  async notebooks(options: types.UserOptions = {}): Promise<types.Notebook[]> {
    const { notebooks } = await this.#connection.json("get", "/v1/notebooks", forUser(options));
    return (notebooks ?? []).map((notebook) => withLists(notebook, "steps", "contents"));
  }

  /** Returns a notebook's steps, variables and files. */
  async notebook(name: string, options: types.UserOptions = {}): Promise<types.Notebook> {
    const notebook = await this.#connection.json("get", "/v1/notebooks/{name}", { ...forUser(options), name });
    return withLists(notebook, "steps", "contents");
  }

  /** Makes a notebook as it was before a step. */
  async rollBack(name: string, before: number, options: types.UserOptions = {}): Promise<void> {
    const { query, signal } = forUser(options);
    await this.#connection.json("post", "/v1/notebooks/{name}/rollback", { name, query: { ...query, before }, signal });
  }

  /** Deletes a notebook. */
  async deleteNotebook(name: string, options: DeleteNotebookOptions = {}): Promise<void> {
    try {
      await this.#connection.json("delete", "/v1/notebooks/{name}", { ...forUser(options, "missingOk"), name });
    } catch (error) {
      const isMissing = error instanceof APIError && error.type === "NotFound";
      if (!isMissing || !options.missingOk) {
        throw error;
      }
    }
  }

  /** Returns the audit records of the newest runs of the key's users. */
  async records(options: types.RunFilter = {}): Promise<types.RunPage> {
    checkNames(options, ["user", "status", "engine", "egress", "since", "limit", "before"]);
    const { signal, since, ...rest } = options;
    const query = { ...rest, since: since instanceof Date ? since.toISOString() : since };
    return withLists(await this.#connection.json("get", "/v1/runs", { query, signal }), "runs");
  }

  /** Returns the audit record of a run that has ended. */
  async record(run: { id: string } | string, options: types.UserOptions = {}): Promise<types.RunRecord> {
    return this.#connection.json("get", "/v1/runs/{id}", { ...forUser(options), name: idOf(run) });
  }
}

/** Checks the options' names, since a misspelt "user" would reach the files of the key's own user. */
function forUser<T extends types.UserOptions>(options: T, ...others: (keyof T)[]) {
  checkNames(options, ["user", ...others]);
  return { query: { user: options.user }, signal: options.signal };
}

function idOf(item: { id: string } | string): string {
  return typeof item === "string" ? item : item.id;
}
