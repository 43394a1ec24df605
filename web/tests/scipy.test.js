// Each of SciPy's kernels, on cases whose answers are known.

import { openSession } from "./session.js";

const { inPage } = await openSession();

async function checkKernels({ profile, dtype }) {
  const device = await nd.openDevice({ profile });
  const { ndimage, spatial } = nd.scipy;
  const array = (values) => device.array(values, undefined, dtype);
  const near = async (what, found, expected) => {
    const values = await found.data();
    const isNear = expected.every((value, at) => Math.abs(values[at] - value) < 1e-4);
    assert.ok(isNear && values.length === expected.length, `${what} gave ${values}`);
  };
  const x = array([1, 9, 2, 4, 8]);
  await near("correlate", ndimage.correlate(x, array([1, 0, -1]), { mode: "wrap" }), [-1, -1, 5, -6, 3]);
  await near("gaussian", ndimage.gaussianFilter(array([3, 3, 3]), 2), [3, 3, 3]);
  await near("median", ndimage.medianFilter(x, { size: 3 }), [1, 2, 4, 4, 8]);
  await near("wide median", ndimage.medianFilter(x, { size: 65, mode: "wrap" }), [4, 4, 4, 4, 4]);
  await near("cubic spline", ndimage.shift(x, 1), [0, 1, 9, 2, 4]);
  const [labels, count] = await ndimage.label(array([1, 0, 1, 1, 0]));
  await near("label", labels, [1, 0, 2, 2, 0]);
  await near("count", count.astype("float32"), [2]);
  await near("cdist", spatial.distance.cdist(array([[0, 0]]), array([[3, 4]])), [5]);
}

inPage("SciPy's kernels on a software adapter", checkKernels, { profile: "auto", dtype: "float32" });
inPage("SciPy's kernels as a GPU runs them, in float64", checkKernels, { profile: "portable", dtype: "float64" });
