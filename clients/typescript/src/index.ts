// A client for `mayfly serve`. What the code did, including being denied or killed, is in the Result. An error that
// is thrown means that there is no result.

export { Client, type DeleteNotebookOptions, type DescribeOptions, type UploadOptions } from "./client.js";
export type { ClientOptions } from "./connection.js";
export { APIError, MayflyError, TransportError } from "./errors.js";
export {
  type CallContext,
  defineFunction,
  type FunctionDefinition,
  type JSONSchema,
  type StandardSchema,
  type Tools,
} from "./functions.js";
export { isWaiting } from "./runs.js";
export { forModel, type Tool, type ToolOptions } from "./tool.js";
export type {
  CallOptions,
  Content,
  Description,
  Display,
  Engine,
  Engines,
  Explanation,
  Input,
  NamedBlob,
  Notebook,
  NotebookStep,
  Result,
  ResultFile,
  RunError,
  RunEvent,
  RunFilter,
  RunOptions,
  RunPage,
  RunRecord,
  ToolCall,
  ToolResult,
  Upload,
  UserOptions,
  Waiting,
} from "./types.js";
