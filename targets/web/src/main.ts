import { Playground } from "./playground.ts";
import { connectControls } from "./ui/controls.ts";
import { tellError } from "./ui/notes.ts";

function start(): void {
  const playground = new Playground();
  connectControls(playground);
  playground.restart();
  // The fragment may name another room.
  addEventListener("hashchange", () => location.reload());
  const animate = (): void => {
    playground.animate();
    requestAnimationFrame(animate);
  };
  animate();
}

try {
  start();
} catch (error) {
  tellError(error, "The playground needs WebGL 2 and WebAssembly. ", "fatal");
}
