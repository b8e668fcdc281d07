// The sliders, the switch, the buttons and the ways to bring a file.

import type { Mode, Order } from "../room/protocol.ts";
import { find, write } from "./dom.ts";

const UNITS = { latency: " ms", loss: "%", radius: " voxels" };

export interface ControlListener {
  order(order: Order): void;
  restart(): void;
  /** With none, the town. */
  load(file: File | null): void;
  download(): void;
  resetCamera(): void;
}

export function slider(name: keyof typeof UNITS): number {
  return find(`#${name}`, HTMLInputElement).valueAsNumber;
}

export function setSlider(name: keyof typeof UNITS, value: number): void {
  const input = find(`#${name}`, HTMLInputElement);
  input.valueAsNumber = value;
  input.dispatchEvent(new Event("input"));
}

export function link(): Order {
  return { do: "setLink", roundTripMs: slider("latency"), lossPercent: slider("loss") };
}

export function mode(): Mode {
  return find("#hybrid", HTMLInputElement).checked ? "hybrid" : "rollback";
}

export function connectControls(listener: ControlListener): void {
  const on = (id: string, event: string, act: () => void): void =>
    find(`#${id}`, HTMLElement).addEventListener(event, act);
  for (const name of ["latency", "loss", "radius"] as const) {
    const label = (): HTMLElement => write(`output[for=${name}]`, `${slider(name)}${UNITS[name]}`);
    on(name, "input", label);
    label();
  }
  on("latency", "input", () => listener.order(link()));
  on("loss", "input", () => listener.order(link()));
  on("add-player", "click", () => listener.order({ do: "addPlayer" }));
  on("drop-owner", "click", () => listener.order({ do: "dropOwner" }));
  on("corrupt", "click", () => listener.order({ do: "corrupt" }));
  on("mode", "change", () => listener.restart());
  on("restart", "click", () => listener.restart());
  on("town", "click", () => listener.load(null));
  on("download", "click", () => listener.download());
  on("reset-camera", "click", () => listener.resetCamera());
  connectFiles(listener);
}

function connectFiles(listener: ControlListener): void {
  const picker = find("#file", HTMLInputElement);
  find("#open", HTMLElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    if (picker.files?.[0]) listener.load(picker.files[0]);
    // Or choosing the same file again would be no change.
    picker.value = "";
  });
  const invite = (shown: boolean): boolean => document.body.classList.toggle("dropping", shown);
  addEventListener("dragover", (event) => {
    event.preventDefault();
    invite(event.dataTransfer?.types.includes("Files") ?? false);
  });
  addEventListener("dragleave", () => invite(false));
  addEventListener("drop", (event) => {
    event.preventDefault();
    invite(false);
    if (event.dataTransfer?.files[0]) listener.load(event.dataTransfer.files[0]);
  });
}

export function save(name: string, bytes: ArrayBuffer): void {
  const href = URL.createObjectURL(new Blob([bytes]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
