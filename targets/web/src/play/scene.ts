// The town, through a player's eyes or from behind the truck.

import {
  BoxGeometry,
  Color,
  DoubleSide,
  Fog,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  PerspectiveCamera,
  PlaneGeometry,
  Scene,
  Sphere,
  type Vector2,
  Vector3,
  WebGLRenderer,
} from "three";

import { Bodies } from "../scene/bodies.ts";
import { Dust } from "../scene/dust.ts";
import { grid } from "../scene/paint.ts";
import { Puffs } from "../scene/puffs.ts";
import { Setting } from "../scene/setting.ts";
import { Hand, Props } from "./props.ts";
import type { Frame, Tool } from "./protocol.ts";

const SKY = "#a9cbe8";
const GRASS = ["#6f9454", "#7b9f5f"] as const;
const FIELDS = 36_000;
const TOWN = new Sphere(new Vector3(140, 0, 0), 260);
/** From the middle of the truck: back, and up. */
const CHASE = [75, 34] as const;

export class Town {
  readonly hand = new Hand();
  private readonly renderer: WebGLRenderer;
  private readonly camera = new PerspectiveCamera(70, 1, 0.8, 3000);
  private readonly scene = new Scene();
  private readonly bodies = new Bodies();
  private readonly props = new Props();
  private readonly dust = new Dust();
  private readonly puffs = new Puffs();
  /** A band round the tower, with no top or bottom. */
  private readonly line = new Mesh(new BoxGeometry(64, 64, 1.2).translate(214, 24, 0), [
    ...Array<MeshBasicMaterial>(4).fill(
      new MeshBasicMaterial({ color: "#ff2d55", side: DoubleSide }),
    ),
  ]);

  constructor(canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.renderer.shadowMap.autoUpdate = false;
    const setting = new Setting(...GRASS);
    setting.surround(TOWN);
    this.scene.background = new Color(SKY);
    this.scene.fog = new Fog(SKY, 500, 3000);
    // The setting's floor fades out, and the ground has no end.
    const map = grid(FIELDS / 36, ...GRASS);
    const fields = new PlaneGeometry(FIELDS, FIELDS).translate(0, 0, -0.5);
    this.scene.add(new Mesh(fields, new MeshLambertMaterial({ map })));
    this.scene.add(setting, this.bodies, this.props, this.dust, this.puffs, this.line, this.camera);
    this.camera.up.set(0, 0, 1);
    this.camera.add(this.hand);
    new ResizeObserver(() => this.resize(canvas)).observe(canvas);
  }

  /** `seconds` have passed since the last frame. */
  draw(frame: Frame, blob: ArrayBuffer, look: Vector2, tool: Tool, seconds: number): void {
    const { drawing, eye, heading } = frame;
    if (this.bodies.update(drawing, blob)) this.renderer.shadowMap.needsUpdate = true;
    const blasts = drawing.blasts.map(({ centre, radius }) => {
      this.puffs.blast(new Vector3(...centre), radius);
      return new Vector3(...centre);
    });
    this.dust.raise(new Float32Array(blob.slice(...drawing.dust)), blasts[0]);
    this.dust.pass(seconds);
    this.puffs.pass(seconds);
    this.props.show(frame.props, frame.flames, performance.now() / 1000);
    this.hand.show(tool, seconds, this.camera.aspect);
    this.hand.visible = heading === null;
    this.line.position.z = frame.line;
    if (eye) this.aim(new Vector3(...eye), look, heading !== null);
    this.renderer.render(this.scene, this.camera);
  }

  private aim(eye: Vector3, { x: yaw, y: pitch }: Vector2, isDriving: boolean): void {
    const ahead = new Vector3(Math.cos(yaw), Math.sin(yaw), 0);
    const position = this.camera.position.copy(eye);
    if (isDriving) position.addScaledVector(ahead, -CHASE[0]).z += CHASE[1];
    const way = ahead.setZ(isDriving ? -0.25 : Math.tan(pitch));
    this.camera.lookAt(way.add(position));
  }

  private resize({ clientWidth: width, clientHeight: height }: HTMLCanvasElement): void {
    if (width === 0 || height === 0) return;
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    // An upright phone would otherwise see a slit.
    Object.assign(this.camera, { aspect: width / height, fov: width < height ? 95 : 70 });
    this.camera.updateProjectionMatrix();
  }
}
