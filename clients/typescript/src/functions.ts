// The application's functions, as tools that the code may call.

import { readSignature } from "./signatures.js";
import type { Schemas } from "./types.js";

export type JSONSchema = Record<string, unknown>;

/** A schema of a library, such as zod 4, that implements Standard Schema and Standard JSON Schema. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly validate: (value: unknown) => Validation<Output> | Promise<Validation<Output>>;
    readonly jsonSchema?: Record<"input" | "output", (options: { target: "draft-2020-12" }) => JSONSchema>;
  };
}

type Validation<Output> = { value: Output; issues?: undefined } | { issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined;
}

export interface CallContext {
  /** No other call of the run has it. */
  id: string;
  /** It is aborted when the run no longer waits for the call. */
  signal: AbortSignal;
}

/** A function, with what the model should know of it. */
export interface FunctionDefinition<Arguments = never> {
  description?: string | undefined;
  /** The schema of an object. Without it the function takes nothing. */
  parameters?: StandardSchema | JSONSchema | undefined;
  /** It is only for the stubs. */
  returns?: StandardSchema | JSONSchema | undefined;
  /** Whether the code must await it. By default that is so if `execute` is an async function. */
  awaited?: boolean | undefined;
  /** Only `Client.start` and `Client.stubs` do without it. */
  execute?: ((input: Arguments, context: CallContext) => unknown) | undefined;
}

/** The functions that the code may call, by the names that it knows them by. */
export type Tools = Readonly<Record<string, FunctionDefinition | ((...values: never[]) => unknown)>>;

/** Returns its argument. It is for the compiler, which then types the input of `execute` from the schema. */
export function defineFunction<Arguments>(
  definition: FunctionDefinition<Arguments> & { parameters: StandardSchema<Arguments> },
): FunctionDefinition<Arguments> {
  return definition;
}

export function toDefinitions(tools: Tools = {}): Map<string, FunctionDefinition> {
  if (Object.prototype.toString.call(tools) !== "[object Object]") {
    throw new TypeError("tools must be a plain object of functions by name, such as { getOrders }");
  }
  return new Map(Object.entries(tools).map(([name, tool]) => [name, toDefinition(name, tool)]));
}

function toDefinition(name: string, tool: Tools[string]): FunctionDefinition {
  if (typeof tool === "function") {
    return fromPlain(name, tool as (...values: unknown[]) => unknown);
  }
  const known = ["description", "parameters", "returns", "awaited", "execute"];
  const unknown = Object.keys(tool).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new TypeError(`the tool "${name}" has "${unknown}", which is none of ${known.join(", ")}`);
  }
  return tool;
}

function fromPlain(name: string, plain: (...values: unknown[]) => unknown): FunctionDefinition {
  const signature = readSignature(Function.prototype.toString.call(plain));
  if (!signature) {
    throw new TypeError(`the parameters of the tool "${name}" cannot be read: pass { parameters, execute }`);
  }
  const names = signature.parameters.map((each) => each.name);
  return {
    parameters: {
      type: "object",
      properties: Object.fromEntries(names.map((each) => [each, {}])),
      required: signature.parameters.filter((each) => each.required).map((each) => each.name),
    },
    awaited: isAsync(plain),
    execute: (input: Record<string, unknown>) => {
      const given = new Map(Object.entries(input));
      return signature.takesObject ? plain(input) : plain(...names.map((each) => given.get(each)));
    },
  };
}

export function isAsync(candidate: unknown): boolean {
  return Object.prototype.toString.call(candidate).startsWith("[object Async");
}

/** Returns the tools as a request has them. */
export function encodeTools(tools: Tools | undefined): Schemas["Tool"][] {
  return [...toDefinitions(tools)].map(([name, { description, parameters, returns, awaited, execute }]) => ({
    name,
    description,
    parameters: toJSONSchema(name, parameters, "input"),
    returns: toJSONSchema(name, returns, "output"),
    async: awaited ?? isAsync(execute),
  }));
}

function toJSONSchema(name: string, schema: StandardSchema | JSONSchema | undefined, side: "input" | "output") {
  if (!isStandard(schema)) {
    return schema;
  }
  const converters = schema["~standard"].jsonSchema;
  if (!converters) {
    throw new TypeError(
      `the schema of the tool "${name}" cannot make a JSON Schema: use zod 4.2 or later, or give one`,
    );
  }
  try {
    return converters[side]({ target: "draft-2020-12" });
  } catch (cause) {
    if (side === "output") {
      return undefined; // the stub then says Any
    }
    throw new TypeError(`the schema of the tool "${name}" has no JSON form: ${String(cause)}`, { cause });
  }
}

function isStandard(schema: object | undefined): schema is StandardSchema {
  return schema !== undefined && "~standard" in schema;
}

/** Applies what only the schema's library knows: its refinements, defaults and transforms. */
export async function validate(name: string, definition: FunctionDefinition, input: unknown): Promise<never> {
  if (!isStandard(definition.parameters)) {
    return input as never;
  }
  const validation = await definition.parameters["~standard"].validate(input);
  if (!validation.issues) {
    return validation.value as never;
  }
  const issues = validation.issues.map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === "object" ? step.key : step));
    return [...keys, message].join(": ");
  });
  throw new TypeError(`${name}() got a wrong argument: ${issues.join("; ")}`);
}
