import * as nd from "../dist/index.js";
import { find, messageOf, setText } from "./dom.js";
import { startExplorer } from "./explorer.js";
import { startPlayground } from "./playground.js";
import { startComparison } from "./precision.js";

/** @param {boolean} isEnabled */
function enablePanels(isEnabled) {
  for (const panel of document.querySelectorAll("fieldset")) panel.disabled = !isEnabled;
}

/**
 * @param {string} title
 * @param {string} advice
 * @param {unknown} cause
 */
function explain(title, advice, cause) {
  enablePanels(false);
  const notice = find("notice", HTMLElement);
  if (!notice.hidden) return;
  notice.hidden = false;
  setText("notice-title", title);
  setText("notice-advice", advice);
  setText("notice-cause", messageOf(cause));
  notice.scrollIntoView({ block: "nearest" });
}

try {
  const gpu = await nd.openDevice();
  gpu.lost.then((error) => explain("The GPU stopped answering.", "Load the page again to go on.", error));
  setText("adapter", `Running on ${gpu.info.name}${gpu.info.software ? ", a software adapter" : ""}`);
  enablePanels(true);
  startExplorer(gpu);
  await Promise.all([startPlayground(gpu), startComparison(gpu)]);
} catch (error) {
  if (error instanceof nd.NdgpuError && error.kind === "unsupported") {
    document.body.classList.add("unsupported");
    explain(
      "This page needs WebGPU, and could not get it.",
      "Try a current Chrome, Edge, Firefox or Safari, with hardware acceleration on. " +
        "On Linux, Chrome may need chrome://flags/#enable-unsafe-webgpu and #enable-vulkan.",
      error,
    );
  } else {
    explain("The page could not start.", "Loading it again may help.", error);
  }
}
