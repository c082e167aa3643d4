// Pyodide as a contender: node peer.mjs PACKAGES_DIR. See contenders.go.
// Each run gets a new interpreter, from a snapshot, which is its quickest way.
import { createInterface } from "node:readline";
import { Worker } from "node:worker_threads";

const { loadPyodide } = await import(`${process.argv[2]}/node_modules/pyodide/pyodide.mjs`);
const snapshot = (await loadPyodide({ _makeSnapshot: true })).makeMemorySnapshot();

// Its time limit is a signal that another thread writes.
const watchdog = new Worker(
  `let timer;
  require("node:worker_threads").parentPort.on("message", ({ signal, ms }) => {
    clearTimeout(timer);
    timer = setTimeout(() => (signal[0] = 2), ms);
  });`,
  { eval: true },
);

async function attempt({ Code, Folder, Limit }) {
  const began = performance.now();
  let Stdout = "";
  let Failure = "";
  try {
    const python = await loadPyodide({ _loadSnapshot: snapshot, stdout: (line) => (Stdout += line + "\n") });
    const signal = new Uint8Array(new SharedArrayBuffer(1));
    python.setInterruptBuffer(signal);
    watchdog.postMessage({ signal, ms: Limit / 1e6 });
    if (Folder) {
      python.mountNodeFS("/mnt/data", Folder);
      python.FS.chdir("/mnt/data");
    }
    python.runPython(Code);
  } catch (error) {
    Failure = String(error.message ?? error).slice(-200);
  }
  return { Took: Math.round((performance.now() - began) * 1e6), Stdout, Failure };
}

for await (const line of createInterface({ input: process.stdin })) {
  const attempts = [];
  for (const task of JSON.parse(line)) attempts.push(await attempt(task));
  console.log(JSON.stringify(attempts));
}
await watchdog.terminate();
