// One peer's world on a canvas. It is drawn only when something has changed.

import { Mesh, MeshBasicMaterial, Scene, SphereGeometry, Vector3, WebGLRenderer } from "three";

import type { Drawing, Point } from "../room/protocol.ts";
import { Bodies } from "./bodies.ts";
import { Dust } from "./dust.ts";
import { boundsOf, type Eye } from "./eye.ts";
import { roundGradient } from "./paint.ts";
import { Puffs } from "./puffs.ts";
import { Setting } from "./setting.ts";

export class Viewport {
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly setting = new Setting();
  private readonly bodies = new Bodies();
  private readonly dust = new Dust();
  private readonly puffs = new Puffs();
  private readonly cursor = new Mesh(
    new SphereGeometry(1, 40, 20),
    new MeshBasicMaterial({ color: "#ffb347", transparent: true, opacity: 0.3, depthWrite: false }),
  );
  /** The eye's version in the picture, unless the picture is out of date. */
  private drawn: number | null = null;

  constructor(
    canvas: HTMLCanvasElement,
    private readonly eye: Eye,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.shadowMap.autoUpdate = false;
    this.scene.background = roundGradient([
      [0, "#232e45"],
      [1, "#131a29"],
    ]);
    this.cursor.visible = false;
    this.scene.add(this.setting, this.bodies, this.dust, this.puffs, this.cursor);
    eye.steerFrom(canvas);
    new ResizeObserver(() => this.resize(canvas)).observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.castShadows());
  }

  /** Empties it for a level of that size. */
  reset(size: Point): void {
    this.bodies.forgetAll();
    this.setting.surround(boundsOf(size));
    this.castShadows();
  }

  /** `seconds` of the room's time have passed since the last drawing. */
  update(drawing: Drawing, blob: ArrayBuffer, seconds: number): void {
    if (this.bodies.update(drawing, blob)) this.castShadows();
    const centres = drawing.blasts.map(({ centre, radius }) => {
      const at = new Vector3(...centre);
      this.puffs.blast(at, radius);
      return at;
    });
    this.dust.raise(new Float32Array(blob.slice(...drawing.dust)), centres[0]);
    if ([this.dust.pass(seconds), this.puffs.pass(seconds)].includes(true)) this.drawn = null;
  }

  mark(at: Point): void {
    this.puffs.mark(new Vector3(...at));
  }

  /** Shows what a click would take. */
  aim(target: Point | null, radius: number): void {
    const { cursor } = this;
    const look = (): string => [cursor.visible, ...cursor.position, cursor.scale.x].join();
    const before = look();
    cursor.visible = target !== null;
    if (target) cursor.position.fromArray(target);
    cursor.scale.setScalar(radius);
    if (look() !== before) this.drawn = null;
  }

  render(): void {
    if (this.drawn === this.eye.version) return;
    this.drawn = this.eye.version;
    this.renderer.render(this.scene, this.eye.camera);
  }

  private castShadows(): void {
    this.renderer.shadowMap.needsUpdate = true;
    this.drawn = null;
  }

  private resize({ clientWidth: width, clientHeight: height }: HTMLCanvasElement): void {
    if (width === 0 || height === 0) return;
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.eye.fit(width / height);
    this.render();
  }
}
