import { TransportError } from "./errors.js";

/** Parses a reply. An integer that a number cannot hold exactly becomes a string, since rounding it would be silent. */
export function parseJSON(text: string): unknown {
  try {
    return JSON.parse(/\d{16}/.test(text) ? quoteLargeIntegers(text) : text);
  } catch (cause) {
    throw new TransportError(`the answer is not JSON, so it is not mayfly's: ${text.slice(0, 200)}`, { cause });
  }
}

function quoteLargeIntegers(text: string): string {
  // Strings are followed by their quotes, because a pattern for a whole string runs out of stack on a long one.
  let inString = false;
  return text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') {
      inString = !inString;
    }
    const isLarge = !inString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLarge ? `"${token}"` : token;
  });
}
