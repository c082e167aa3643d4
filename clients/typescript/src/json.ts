import { TransportError } from "./errors.js";

/** Marks a number while it passes through JSON's functions as a string. No text of the code's can guess it. */
function newMark(): string {
  return `number${crypto.getRandomValues(new Uint32Array(4)).join("")}:`;
}

/**
 * Parses a reply. An integer that a number cannot hold exactly becomes a string, since rounding it would be silent. In
 * a tool's arguments it becomes a bigint, which a function cannot take for text by mistake.
 */
export function parseJSON(text: string): unknown {
  try {
    if (!/\d{16}/.test(text)) {
      return JSON.parse(text);
    }
    const reply = JSON.parse(quoteLargeIntegers(text, "")) as { status?: unknown } | null;
    return reply?.status === "waiting" ? parseWithBigInts(text) : reply;
  } catch (cause) {
    throw new TransportError(`the answer is not JSON, so it is not mayfly's: ${text.slice(0, 200)}`, { cause });
  }
}

function parseWithBigInts(text: string): unknown {
  const mark = newMark();
  return JSON.parse(quoteLargeIntegers(text, mark), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

function quoteLargeIntegers(text: string, mark: string): string {
  // Strings are followed by their quotes, because a pattern for a whole string runs out of stack on a long one.
  let inString = false;
  return text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') {
      inString = !inString;
    }
    const isLarge = !inString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${mark}${token}"` : token;
  });
}

/** Writes what a function returned. Where JSON.stringify would silently lose a value, this keeps it or throws. */
export function writeJSON(value: unknown): string {
  const mark = newMark();
  const text = JSON.stringify(value ?? null, (_, each: unknown) => simplify(each, mark));
  return text.replace(new RegExp(`"${mark}([^"]*)"`, "g"), "$1");
}

function simplify(value: unknown, mark: string): unknown {
  if (typeof value === "bigint") {
    return mark + String(value);
  }
  // JSON has no word for infinity, but Python reads a number that is out of range as infinite.
  if (value === Infinity || value === -Infinity) {
    return mark + (value === Infinity ? "1e999" : "-1e999");
  }
  if (typeof value === "function" || typeof value === "symbol") {
    throw new TypeError(`it holds a ${typeof value}`);
  }
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    return value;
  }
  if (value instanceof Map) {
    return fromMap(value);
  }
  if (Symbol.iterator in value) {
    return Array.from(value as Iterable<unknown>);
  }
  const kind = Object.prototype.toString.call(value);
  if (kind !== "[object Object]" && Object.keys(value).length === 0) {
    throw new TypeError(`it holds an ${kind}`); // such as a promise that nobody awaited
  }
  return value;
}

function toKey(key: unknown): string {
  const text = writeJSON(key);
  return text.startsWith('"') ? (JSON.parse(text) as string) : text;
}

function fromMap(map: Map<unknown, unknown>): object {
  const entries = [...map].map(([key, item]) => [toKey(key), item]);
  const plain = Object.fromEntries(entries) as object;
  if (Object.keys(plain).length < map.size) {
    throw new TypeError("two keys of a Map are the same as text");
  }
  return plain;
}
