// Runs the conformance module in Node: node run.mjs MODULE JOB

import { readFileSync } from "node:fs";

const [module, job] = process.argv.slice(2).map((path) => readFileSync(path));
const view = (pointer, length) => Buffer.from(instance.exports.memory.buffer, pointer, length);
const { instance } = await WebAssembly.instantiate(module, {
  rig: {
    read_job: (pointer, capacity) => job.copy(view(pointer, capacity)),
    write_text: (pointer, length) => process.stdout.write(view(pointer, length).toString()),
  },
});
instance.exports.run();
