// Chromium's results against the native engine's, which scripts/test-web has written to NDGPU_ANSWERS.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { ROOT } from "./browser.js";
import { openSession } from "./session.js";

assert.ok(process.env.NDGPU_ANSWERS, "NDGPU_ANSWERS is not set: run scripts/test-web");
const answers = JSON.parse(readFileSync(process.env.NDGPU_ANSWERS, "utf8"));
const { page, inPage } = await openSession();
const ran = new Set();

async function check(name, options, cases) {
  const report = await page.evaluate(
    async ([name, options, cases]) => {
      const gpu = await nd.openDevice(options);
      const checks = await import("/web/tests/page/agreement.js");
      return checks[name](gpu, cases).finally(() => gpu.dispose());
    },
    [name, options, cases],
  );
  for (const name of report.functions) ran.add(name);
  assert.deepEqual(report.mistakes, []);
  return report;
}

// Transforms, linear algebra and SciPy's kernels take only some dtypes, and have test files of their own.
const kernelFiles = readdirSync(path.join(ROOT, "src/kernel"), { recursive: true }).filter(
  (name) => name.endsWith(".rs") && !/^(fft|factor|spectral|image)\b/.test(name),
);
const generators = kernelFiles.flatMap((name) => {
  const source = readFileSync(path.join(ROOT, "src/kernel", name), "utf8");
  return [...source.matchAll(/const NAME: &(?:'static )?str = "(\w+)"/g)].map((match) => match[1]);
});

for (const cases of answers.generators) {
  const { dtype } = cases.x;
  test(`every generator and function agrees for ${dtype}`, async () => {
    const calls = answers.library.filter(({ operands }) => operands.dtype === dtype);
    const library = await check("checkLibrary", { profile: "auto" }, calls);
    // With fusion, only a table past a binding needs the gather's own kernel.
    const onlyGather = { ...cases, answers: { gather: cases.answers.gather } };
    const unfused = await check("checkGenerators", { profile: "auto", fusion: false }, onlyGather);
    // On a software adapter, these are the two tables of parameters.
    for (const profile of ["auto", "portable"]) {
      const report = await check("checkGenerators", { profile }, cases);
      const used = [...library.generators, ...unfused.generators, ...report.generators];
      // With a GPU's parameters, one kernel sorts these rows, and nothing is left to merge.
      if (profile === "portable") used.push("merge");
      // A contraction of bool, or of emulated integers, is a reduction.
      assert.deepEqual(
        generators.filter((name) => !used.includes(name)),
        /^(bool|u?int64)$/.test(dtype) ? ["contraction"] : [],
      );
    }
  });
}

test("the scattering models compile", async () => {
  const errors = await page.evaluate(async (sources) => {
    const { gpuDevice } = await nd.openDevice();
    const reports = await Promise.all(
      sources.map((code) => gpuDevice.createShaderModule({ code }).getCompilationInfo()),
    );
    return reports.flatMap(({ messages }) =>
      messages.filter(({ type }) => type === "error").map(({ message }) => message),
    );
  }, answers.scattering);
  assert.deepEqual(errors, []);
  for (const match of answers.scattering.join("").matchAll(/^\s*fn (\w+)/gm)) ran.add(match[1]);
});

test("those shaders held every function of the shader library and of shaders/sas", () => {
  assert.ok(answers.functions.length > 1000 && generators.length >= 10 && answers.generators.length === 14);
  assert.deepEqual(
    answers.functions.filter((name) => !ran.has(name)),
    [],
  );
});

inPage(
  "every elementwise operation is exported",
  (operations) => {
    const camelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    assert.equal(
      operations.filter((name) => !nd[camelCase(name)]),
      [],
    );
  },
  answers.operations,
);

inPage(
  "a seed gives the native random numbers",
  async (expected) => {
    const { checkNormal } = await import("/web/tests/page/agreement.js");
    assert.equal(await checkNormal(gpu, expected), undefined);
  },
  answers.normal,
);

test("emulated float64 gives water's MP2 energy", async (context) => {
  const facts = JSON.parse(readFileSync(path.join(ROOT, "examples/data/water-6-31g/expected.json"), "utf8"));
  const energy = await page.evaluate(
    async ([water, occupied]) => {
      const { upload } = await import("/web/tests/page/agreement.js");
      const gpu = await nd.openDevice();
      const [eri, orbitals, energies] = [water.eri, water.orbitals, water.energies].map((file) => upload(gpu, file));
      const [below, above] = [{ stop: occupied }, { start: occupied }];
      const [filled, empty] = [orbitals.slice(":", below), orbitals.slice(":", above)];
      const v = nd.einsum("pqrs,pi,qa,rj,sb->iajb", [eri, filled, empty, filled, empty]);
      const gap = energies.slice(below, null).subtract(energies.slice(above));
      const denominator = gap.slice("...", null, null).add(gap);
      return v
        .multiply(v.multiply(2).subtract(v.transpose([0, 3, 2, 1])))
        .divide(denominator)
        .sum()
        .item();
    },
    [answers.water, facts.occupied],
  );
  const error = Math.abs(energy - facts.mp2_correlation_hartree);
  context.diagnostic(`${energy} hartree, off by ${error}`);
  assert.ok(error < 1e-10);
});
