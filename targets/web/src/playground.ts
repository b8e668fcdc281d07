// Joins a room to the page.

import type { Aim, Frame, Order, Recording, Sample, Stage } from "./room/protocol.ts";
import { type Answer, Room } from "./room/room.ts";
import { Eye } from "./scene/eye.ts";
import { type ControlListener, link, mode, save, setSlider, slider } from "./ui/controls.ts";
import { bytes, count, find, write } from "./ui/dom.ts";
import { addNews, clearNews, showPeers, tell, tellError } from "./ui/notes.ts";
import { Pane } from "./ui/pane.ts";
import { SAMPLES_SHOWN } from "./ui/plot.ts";

/** As for the `rubblestep` command. */
const VOX_MEBIBYTES = 128;
/** Less in a small level, which one such blast would take whole. */
const USUAL_RADIUS = 22;

interface Level {
  name: string;
  vox?: ArrayBuffer;
}

const TOWN: Level = { name: "The town" };
/**
 * With `#relay=URL&room=NAME`, the page is one peer of a real room. The key is there too, as a
 * browser sends no fragment to the page's server.
 */
const INVITATION = new URLSearchParams(location.hash.slice(1));
const IS_ONLINE = INVITATION.has("relay");

export class Playground implements ControlListener {
  private readonly eye = new Eye();
  private readonly panes = (IS_ONLINE ? [0] : [0, 1]).map(
    (pane) =>
      new Pane(this.eye, {
        blast: (ray) => {
          document.body.classList.add("begun");
          this.order({ do: "blast", aim: { pane, ray }, radius: slider("radius") });
        },
        watch: (peer) => this.order({ do: "watch", pane, peer }),
        act: (text) => this.order({ do: "act", pane, text }),
      }),
  );
  private level: Level | null = null;
  private room: Room | null = null;
  /** Openings and downloads take turns, as each would undo the one before it. */
  private lastJob = Promise.resolve();
  private isDrawing = false;
  private seconds = 0;
  private samples = new Map<number, Sample[]>();

  order(order: Order): void {
    const { room } = this;
    room?.ask(order).catch((error: unknown) => {
      if (room === this.room) tellError(error);
    });
  }

  restart(): void {
    this.enqueue(() => this.open(this.level ?? TOWN));
  }

  load(file: File | null): void {
    if (file && file.size > VOX_MEBIBYTES << 20) {
      tell(`Cannot open ${file.name}: it is over the limit of ${VOX_MEBIBYTES} MiB`, "error");
    } else if (file?.name.toLowerCase().endsWith(".wasm")) {
      this.enqueue(() => this.loadMod(file));
    } else if (IS_ONLINE) {
      tell("A real room plays only the town.", "error");
    } else if (!file) {
      this.enqueue(() => this.open(TOWN));
    } else {
      this.enqueue(() =>
        file.arrayBuffer().then(
          (vox) => this.open({ name: file.name, vox }),
          (error: unknown) => tellError(error, `Cannot read ${file.name}: `),
        ),
      );
    }
  }

  download(): void {
    this.enqueue(() => this.record());
  }

  resetCamera(): void {
    this.eye.reset();
  }

  /** Call it for each of the screen's frames. The camera moves on even while the room is busy. */
  animate(): void {
    this.eye.update();
    if (this.room && !this.isDrawing) void this.draw(this.room);
    for (const { viewport } of this.panes) viewport.render();
  }

  private enqueue(job: () => Promise<void>): void {
    document.body.ariaBusy = "true";
    const finished = this.lastJob
      .then(job)
      .catch(tellError)
      .then(() => {
        if (this.lastJob === finished) document.body.ariaBusy = "false";
      });
    this.lastJob = finished;
  }

  private async loadMod(file: File): Promise<void> {
    try {
      await this.room?.loadMod(await file.arrayBuffer());
      tell(`Sent ${file.name} to the room.`);
    } catch (error) {
      tellError(error, `Cannot load ${file.name}: `);
    }
  }

  private async record(): Promise<void> {
    if (!this.room) return;
    tell("Simulating the room again for its recording…", "wait");
    const { value, blob } = await this.room.ask<Recording>({ do: "record" });
    save("playground.rec", blob.slice(...value.file));
    const size = `ticks ${count(value.from)} to ${count(value.to)} in ${bytes(blob.byteLength)}`;
    const gap = value.from > 0 ? " It begins at the last change of owner, or with the mod." : "";
    tell(`Saved ${size}.${gap} Check it with: rubblestep replay --verify playground.rec`);
  }

  /** The new room takes the old one's place only if it opens, so that a bad file loses nothing. */
  private async open(level: Level): Promise<void> {
    document.body.classList.toggle("online", IS_ONLINE);
    const [room, chosen] = [new Room(), mode()];
    tell(`Opening ${level === TOWN ? "the town" : level.name}…`, "wait");
    try {
      const stage = await (IS_ONLINE ? room.connect(INVITATION) : room.open(chosen, level.vox));
      if (!IS_ONLINE) await room.ask(link());
      this.enter(room, level, stage);
      document.body.dataset.mode = chosen;
    } catch (error) {
      room.close();
      tellError(error, `Cannot open ${level.name}: `, this.room ? "error" : "fatal");
    }
  }

  private enter(room: Room, level: Level, { size, voxels }: Stage): void {
    this.room?.close();
    if (level !== this.level) {
      this.eye.frame(size);
      setSlider("radius", Math.min(Math.hypot(...size) / 10, USUAL_RADIUS));
    }
    [this.room, this.level, this.seconds] = [room, level, 0];
    this.samples.clear();
    for (const pane of this.panes) pane.viewport.reset(size);
    write("#level", level.name);
    write("#voxels", `${count(voxels)} voxels`);
    find("#town", HTMLElement).hidden = level === TOWN;
    document.body.classList.remove("modded");
    clearNews();
    tell("");
  }

  private async draw(room: Room): Promise<void> {
    const aims = this.panes.map((it, pane) => ({ pane, ray: it.ray() }));
    const aim = aims.find((it): it is Aim => it.ray !== null) ?? null;
    this.isDrawing = true;
    try {
      const frame = await room.ask<Frame>({ do: "draw", eye: this.eye.ray(), aim });
      if (room === this.room) this.show(frame, aim);
    } catch (error) {
      if (room !== this.room) return;
      room.close();
      this.room = null;
      tellError(error, "The room has stopped: ", "fatal");
    } finally {
      this.isDrawing = false;
    }
  }

  private show({ value: frame, blob }: Answer<Frame>, aim: Aim | null): void {
    const passed = frame.seconds - this.seconds;
    this.seconds = frame.seconds;
    for (const { number, samples } of frame.peers.filter((it) => it.samples.length > 0)) {
      const kept = this.samples.get(number) ?? [];
      this.samples.set(number, [...kept, ...samples].slice(-SAMPLES_SHOWN));
    }
    frame.panes.forEach((drawing, index) => {
      const pane = this.panes[index];
      pane?.viewport.update(drawing, blob, passed);
      pane?.showScreens(drawing.screens);
      if (drawing.screens.length > 0) document.body.classList.add("modded");
      pane?.viewport.aim(aim?.pane === index ? frame.target : null, slider("radius"));
      pane?.show(drawing.peer, frame.peers, this.samples.get(drawing.peer ?? 0));
    });
    for (const news of frame.news) {
      addNews(news);
      if (news.kind === "mod") document.body.classList.add("modded");
      const pane = this.panes.find(({ peer }) => peer === news.peer);
      if (news.kind === "corrupted") pane?.viewport.mark(news.at);
    }
    showPeers(frame.peers);
  }
}
