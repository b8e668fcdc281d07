// One half of the page: a peer's world, where it is aimed at, and its figures.

import { Vector2 } from "three";

import type { PeerFacts, Ray, Sample } from "../room/protocol.ts";
import type { Eye } from "../scene/eye.ts";
import { Viewport } from "../scene/viewport.ts";
import { find, write } from "./dom.ts";
import { showFacts, showSamples } from "./readout.ts";

/** A press that moves further than this is a drag of the camera. */
const CLICK_PIXELS = 5;
/** What one press of a key does to the camera. */
const KEY_RADIANS = 0.1;
const KEY_DOLLY = 1.15;

export interface PaneListener {
  blast(ray: Ray): void;
  watch(peer: number): void;
  act(text: string): void;
}

export class Pane {
  readonly viewport: Viewport;
  peer: number | null = null;
  private readonly element: HTMLElement;
  private readonly canvas: HTMLCanvasElement;
  private readonly chooser: HTMLSelectElement;
  private pointer: Vector2 | null = null;
  private plotted: Sample[] | undefined;

  constructor(
    private readonly eye: Eye,
    listener: PaneListener,
  ) {
    const copy = document.importNode(find("#pane", HTMLTemplateElement).content, true);
    this.element = find(".pane", HTMLElement, copy);
    this.canvas = find(".world", HTMLCanvasElement, copy);
    this.chooser = find("select", HTMLSelectElement, copy);
    find("main", HTMLElement).append(copy);
    this.viewport = new Viewport(this.canvas, eye);
    this.chooser.addEventListener("change", () => listener.watch(Number(this.chooser.value)));
    const typed = find(".terminal input", HTMLInputElement, this.element);
    find(".terminal", HTMLFormElement, this.element).addEventListener("submit", (event) => {
      event.preventDefault();
      listener.act(typed.value);
      typed.value = "";
    });
    this.followPointer(listener);
    this.followKeys(listener);
  }

  /** Under the pointer, if that is here and not dragging, or in the middle for the keyboard. */
  ray(): Ray | null {
    if (this.pointer) return this.eye.ray(this.pointer);
    return this.canvas.matches(":focus-visible") ? this.eye.ray() : null;
  }

  show(peer: number | null, peers: PeerFacts[], samples: Sample[] | undefined): void {
    const numbers = peers.map(({ number }) => number);
    const listed = Array.from(this.chooser.options, ({ value }) => value);
    if (listed.join() !== numbers.join() || peer !== this.peer) {
      this.chooser.replaceChildren(...numbers.map((it) => new Option(`Peer ${it}`, `${it}`)));
      this.chooser.value = `${peer ?? ""}`;
    }
    this.peer = peer;
    const facts = peers.find(({ number }) => number === peer);
    showFacts(this.element, facts);
    if (samples !== this.plotted) showSamples(this.element, samples ?? []);
    this.plotted = samples;
  }

  showScreens(rows: string[]): void {
    write(".terminal pre", rows.join("\n"), this.element);
  }

  private followKeys(listener: PaneListener): void {
    const { eye } = this;
    const blast = (): void => listener.blast(this.ray() ?? eye.ray());
    const actions: Record<string, () => void> = {
      ArrowLeft: () => eye.orbit(KEY_RADIANS, 0),
      ArrowRight: () => eye.orbit(-KEY_RADIANS, 0),
      ArrowUp: () => eye.orbit(0, KEY_RADIANS),
      ArrowDown: () => eye.orbit(0, -KEY_RADIANS),
      "+": () => eye.dolly(1 / KEY_DOLLY),
      "-": () => eye.dolly(KEY_DOLLY),
      Home: () => eye.reset(),
      Enter: blast,
      " ": blast,
    };
    this.canvas.addEventListener("keydown", (event) => {
      const action = actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
  }

  private followPointer(listener: PaneListener): void {
    const { canvas } = this;
    const placeOf = ({ offsetX: x, offsetY: y }: PointerEvent): Vector2 =>
      new Vector2((2 * x) / canvas.clientWidth - 1, 1 - (2 * y) / canvas.clientHeight);
    let press: PointerEvent | null = null;
    canvas.addEventListener("pointerdown", (event) => {
      press = event.isPrimary && event.button === 0 ? event : null;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (press && Math.hypot(event.x - press.x, event.y - press.y) > CLICK_PIXELS) press = null;
      this.pointer = event.buttons === 0 || press ? placeOf(event) : null;
    });
    canvas.addEventListener("pointerup", (event) => {
      if (press) listener.blast(this.eye.ray(placeOf(event)));
      press = null;
    });
    canvas.addEventListener("pointerleave", () => (this.pointer = null));
  }
}
