// Loads the engine and the panels, and explains whatever stops them.

import { find, messageOf, setText } from "./dom.js";
import { followLinks } from "./work.js";

const NOTICES = {
  download: {
    title: "A part of the page did not arrive.",
    advice: "Check your connection, and load the page again.",
  },
  unsupported: {
    title: "This page needs WebGPU, and could not get it.",
    advice:
      "Try a current Chrome, Edge, Firefox or Safari, with hardware acceleration on. " +
      "On Linux, Chrome may need chrome://flags/#enable-unsafe-webgpu and #enable-vulkan.",
  },
  lost: {
    title: "The GPU stopped answering.",
    advice: "Load the page again to go on. Your formulas and settings are kept.",
  },
  other: { title: "The page could not start.", advice: "It may help to load the page again." },
};

/** @param {boolean} isEnabled */
function enablePanels(isEnabled) {
  for (const panel of document.querySelectorAll("fieldset")) panel.disabled = !isEnabled;
}

/**
 * @param {keyof typeof NOTICES} kind
 * @param {unknown} cause
 */
function explain(kind, cause) {
  enablePanels(false);
  const notice = find("notice", HTMLElement);
  if (!notice.hidden) return;
  notice.hidden = false;
  document.body.classList.add(kind === "unsupported" ? "unsupported" : "stopped");
  setText("notice-title", NOTICES[kind].title);
  setText("notice-advice", NOTICES[kind].advice);
  setText("notice-cause", messageOf(cause));
  notice.scrollIntoView({ block: "nearest" });
}

/** A static import that failed would take this script with it, and leave nothing to say so. */
async function download() {
  const modules = await Promise.all([
    import("../dist/index.js"),
    import("./playground.js"),
    import("./explorer.js"),
    import("./precision.js"),
  ]);
  // Left to `openDevice`, a failed download would pass for a lack of WebGPU.
  if (navigator.gpu) await modules[0].init();
  return modules;
}

/** @param {Awaited<ReturnType<typeof download>>} modules */
async function start([nd, { startPlayground }, { startExplorer }, { startComparison }]) {
  try {
    const gpu = await nd.openDevice();
    gpu.lost.then((error) => explain("lost", error));
    setText("adapter", `Running on ${gpu.info.name}${gpu.info.software ? ", a software adapter" : ""}`);
    enablePanels(true);
    await Promise.all([startPlayground(gpu), startComparison(gpu)]);
    startExplorer(gpu);
    followLinks();
  } catch (error) {
    explain(error instanceof nd.NdgpuError && error.kind === "unsupported" ? "unsupported" : "other", error);
  }
}

for (const control of document.querySelectorAll("#reload, #slow a")) {
  control.addEventListener("click", (event) => {
    event.preventDefault();
    location.reload();
  });
}
await download().then(start, (error) => explain("download", error));
