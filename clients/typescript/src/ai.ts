// mayfly as a tool for Vercel's AI SDK. Only this entry of the package needs "ai".

import * as sdk from "ai";
import { asSchema, jsonSchema, type Tool, type ToolExecutionOptions, type ToolSet } from "ai";

import type { Client } from "./client.js";
import { type CallContext, type FunctionDefinition, isAsync } from "./functions.js";
import { toBase64 } from "./requests.js";
import { forModel, type ToolOptions } from "./tool.js";
import type { CallOptions, Result } from "./types.js";

export interface PythonToolOptions extends Omit<ToolOptions, "tools">, CallOptions {
  /** Tools of the AI SDK, which the code can call as functions. */
  tools?: ToolSet | undefined;
}

/** What the tool returns. It is plain JSON, since the SDK stores it in messages and sends it to the UI. */
export interface PythonOutput {
  id: string;
  status: Result["status"];
  /** What the model reads. */
  text: string;
  files: { name: string; base64: string }[];
  displays: { mime: string; base64: string }[];
}

type Execution = ToolExecutionOptions<unknown>;

const imagesForModels = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Returns a tool that runs Python. The model sees its charts, and aborting the generation ends the run. */
export async function pythonTool(
  client: Client,
  options: PythonToolOptions = {},
): Promise<Tool<{ code: string }, PythonOutput>> {
  // The package does not demand this version, since that would keep it out of projects that never use this entry.
  if (!("isStepCount" in sdk)) {
    throw new TypeError('"mayfly-client/ai" needs version 7 of "ai"');
  }
  const adapted = await Promise.all(Object.entries(options.tools ?? {}).map(([name, tool]) => adapt(name, tool)));
  const names = new Set(adapted.map(({ name }) => name));
  if (names.size < adapted.length) {
    throw new TypeError("two tools have the same name in Python, where a name has only letters, digits and _");
  }
  const declared = Object.fromEntries(adapted.map(({ name, definition }) => [name, definition]));
  const tool = await client.tool({ ...options, tools: declared });

  return {
    description: tool.description,
    inputSchema: jsonSchema<{ code: string }>(tool.schema),
    async execute({ code }, execution: Execution) {
      const tools = Object.fromEntries(adapted.map(({ name, within }) => [name, within(execution)]));
      return toOutput(await client.run(code, { ...tool.options, tools, signal: execution.abortSignal }));
    },
    toModelOutput({ output: { text, displays } }) {
      const images = displays
        .filter(({ mime }) => imagesForModels.includes(mime))
        .map(({ mime, base64 }) => ({
          type: "file" as const,
          mediaType: mime,
          data: { type: "data" as const, data: base64 },
        }));
      if (images.length === 0) {
        return { type: "text", value: text };
      }
      const words = { type: "text" as const, text };
      return { type: "content", value: [words, ...images] };
    },
  };
}

function toOutput(result: Result): PythonOutput {
  return {
    id: result.id,
    status: result.status,
    text: forModel(result),
    files: result.files.map(({ name, data }) => ({ name, base64: toBase64(data) })),
    displays: result.displays.map(({ mime, data }) => ({ mime, base64: toBase64(data) })),
  };
}

async function adapt(name: string, tool: ToolSet[string]) {
  const execute = tool.execute as ((input: unknown, execution: Execution) => unknown) | undefined;
  if (!execute) {
    throw new TypeError(`the tool "${name}" has no "execute", so the code cannot call it`);
  }
  // A call from the code does not pass through the SDK, which is what asks for approval and finds a tool's context.
  for (const need of ["needsApproval", "contextSchema"]) {
    if (Reflect.get(tool, need)) {
      throw new TypeError(`the tool "${name}" has "${need}", which a call from the code cannot honor`);
    }
  }
  const schema = asSchema<unknown>(tool.inputSchema);
  const definition = {
    description: typeof tool.description === "string" ? tool.description : undefined,
    parameters: { ...(await schema.jsonSchema) },
    returns: tool.outputSchema && { ...(await asSchema<unknown>(tool.outputSchema).jsonSchema) },
    awaited: isAsync(execute),
  };

  const within = (outer: Execution): FunctionDefinition => ({
    ...definition,
    async execute(given: unknown, { id, signal }: CallContext) {
      const validation = (await schema.validate?.(given)) ?? { success: true, value: given };
      if (!validation.success) {
        throw new TypeError(`${name}() got a wrong argument: ${validation.error.message}`);
      }
      const inner = { ...outer, toolCallId: `${outer.toolCallId}-${id}`, abortSignal: signal };
      return lastOf(execute.call(tool, validation.value, inner));
    },
  });
  return { name: name.replace(/\W/g, "_"), definition, within };
}

/** A tool may yield its progress, and its result is then the last that it yields. */
async function lastOf(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) {
    return output;
  }
  let last: unknown;
  for await (const each of output as AsyncIterable<unknown>) {
    last = each;
  }
  return last;
}
