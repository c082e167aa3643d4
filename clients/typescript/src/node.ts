// What needs Node. The rest of the package needs only fetch.

import { openAsBlob } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";

import type { NamedBlob } from "./types.js";

/** Opens a file for `upload` or `files`. It is read from disk only as it is sent. */
export async function openFile(path: string, name: string = basename(path)): Promise<NamedBlob> {
  // openAsBlob does not say why it failed, and would take a pipe for an empty file.
  const status = await stat(path);
  if (!status.isFile()) {
    throw new TypeError(`${path} is not a regular file`);
  }
  return new File([await openAsBlob(path)], name);
}
