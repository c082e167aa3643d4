// Reading a plain function's parameters from its source, since JavaScript keeps their names nowhere else.

export interface Signature {
  parameters: { name: string; required: boolean }[];
  /** The function takes one object, which it destructures, rather than each argument by position. */
  takesObject: boolean;
}

/** Strings and comments are single tokens, so that the brackets and commas in them do not count. */
const token =
  /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\/\/[^\n]*|\/\*.*?\*\/|=>|[\p{ID_Continue}$]+|\S/gsu;
const identifier = /^[\p{ID_Start}$_]/u;

/** Returns nothing if the source does not name each parameter, as with `...rest` or a bound function. */
export function readSignature(source: string): Signature | undefined {
  if (/\{\s*\[native code\]\s*\}$/.test(source)) {
    return undefined;
  }
  const tokens = (source.match(token) ?? []).filter((each) => !/^\/[/*]/.test(each));
  const start = tokens.findIndex((each) => each === "(" || each === "=>");
  const listed = tokens[start] === "=>" ? [tokens.slice(start - 1, start)] : itemsAfter(tokens, start);
  const takesObject = listed?.length === 1 && listed[0]?.[0] === "{";
  const items = takesObject ? itemsAfter(listed[0] ?? [], 0) : listed;
  if (!items?.every(([first = ""]) => identifier.test(first))) {
    return undefined;
  }
  return { parameters: items.map((item) => ({ name: item[0] ?? "", required: !item.includes("=") })), takesObject };
}

/** Splits what is within the bracket at `start` at its own commas. */
function itemsAfter(tokens: string[], start: number): string[][] | undefined {
  const items: string[][] = [[]];
  let depth = 0;
  for (const each of tokens.slice(start + 1)) {
    if (each === "/") {
      return undefined; // it may start a regular expression, whose brackets need not match
    }
    depth += Number("([{".includes(each)) - Number(")]}".includes(each));
    if (depth < 0) {
      return items.filter((item) => item.length > 0);
    }
    if (depth === 0 && each === ",") {
      items.push([]);
    } else {
      items.at(-1)?.push(each);
    }
  }
  return undefined;
}
