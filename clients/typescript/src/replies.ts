// From the JSON of replies to what callers get.

import type { Result, Schemas, Waiting, WithData, WithLists } from "./types.js";

/** Makes an empty list of each named one that the server left out, or sent as null. */
export function withLists<T extends object, Name extends keyof T>(reply: T, ...names: Name[]): WithLists<T, Name> {
  const lists = names.map((name) => [name, reply[name] ?? []]);
  return { ...reply, ...Object.fromEntries(lists) } as WithLists<T, Name>;
}

export function toReply(reply: Schemas["Result"] | Schemas["Waiting"] | undefined): Result | Waiting {
  return reply?.status === "waiting" ? (reply as Waiting) : toResult(reply as Schemas["Result"]);
}

export function toResult(reply: Schemas["Result"]): Result {
  const { displays, files, notebook, ...rest } = reply;
  return {
    ...withLists(rest, "truncated"),
    ok: reply.status === "success",
    displays: (displays ?? []).map(withData),
    files: (files ?? []).map(withData),
    ...(notebook && { notebook: withLists(notebook, "revived", "left_behind") }),
  };
}

function withData<T extends { base64: string }>({ base64, ...rest }: T): WithData<T> {
  const characters = atob(base64);
  const data = new Uint8Array(characters.length);
  for (let i = 0; i < data.length; i++) {
    data[i] = characters.charCodeAt(i);
  }
  return { ...rest, data };
}
