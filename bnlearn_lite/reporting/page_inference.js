// Runs the plans that inference/portable.py exports, as inference/logspace.py does: forward in logs, so that nothing
// underflows, and then backward in shares of the posterior. `findings` maps a variable's number to its state's.

// For each cell of the joint shape, the cell of an input whose own shape has a 1 on the axes that it lacks.
function cellsOf(shape, spread) {
  const cells = new Int32Array(shape.reduce((a, b) => a * b, 1));
  for (let axis = shape.length - 1, filled = 1, stride = 1; axis >= 0; axis--) {
    const step = spread[axis] > 1 ? stride : 0;
    for (let cell = filled; cell < filled * shape[axis]; cell++) cells[cell] = cells[cell - filled] + step;
    filled *= shape[axis];
    stride *= spread[axis];
  }
  return cells;
}

function jointOf(factor, values) {
  factor.places ??= factor.spreads.map((spread) => cellsOf(factor.shape, spread));
  const joint = new Float64Array(factor.places[0].length);
  factor.inputs.forEach((input, k) => {
    const logs = values[input], places = factor.places[k];
    for (let cell = 0; cell < joint.length; cell++) joint[cell] += logs[places[cell]];
  });
  return joint;
}

// Sums out the first axis, which leaves so many cells.
function logSum(logs, cells) {
  if (logs.length === cells) return logs;
  const sums = new Float64Array(cells);
  for (let cell = 0; cell < cells; cell++) {
    let top = -Infinity, sum = 0;
    for (let at = cell; at < logs.length; at += cells) top = Math.max(top, logs[at]);
    if (top > -Infinity) for (let at = cell; at < logs.length; at += cells) sum += Math.exp(logs[at] - top);
    sums[cell] = top + Math.log(sum);
  }
  return sums;
}

// Every factor's logs. The last is the log probability of the findings.
function forward(factors, findings) {
  const values = [];
  for (const factor of factors) {
    if (factor.table) values.push((factor.logs ??= Float64Array.from(factor.table, Math.log)));
    else if (factor.inputs) values.push(logSum(jointOf(factor, values), factor.cells));
    else if (!findings.has(factor.variable)) values.push(new Float64Array(factor.cells));
    else {
      const state = findings.get(factor.variable);
      values.push(new Float64Array(factor.cells).fill(-Infinity).fill(0, state, state + 1));
    }
  }
  return values;
}

// The share that reaches a variable's finding is its posterior. Adds it, times the weight, to the marginals.
function backward(factors, values, weight, marginals) {
  const shares = values.map((logs) => new Float64Array(logs.length));
  shares.at(-1)[0] = weight;
  for (let at = factors.length - 1; at >= 0; at--) {
    const factor = factors[at], share = shares[at], totals = values[at];
    if (factor.inputs) {
      const joint = jointOf(factor, values);
      for (let cell = 0; cell < joint.length; cell++) {
        const kept = cell % factor.cells;
        joint[cell] = share[kept] && share[kept] * Math.exp(joint[cell] - totals[kept]);
      }
      factor.inputs.forEach((input, k) => {
        const into = shares[input], places = factor.places[k];
        for (let cell = 0; cell < joint.length; cell++) into[places[cell]] += joint[cell];
      });
    } else if (!factor.table) share.forEach((part, state) => (marginals[factor.variable][state] += part));
  }
}

// Null where the findings are impossible. `sizes` are the variables' numbers of states.
function infer(networks, sizes, findings) {
  const runs = networks.map((network) => forward(network.factors, findings));
  const says = runs.map((values, k) => networks[k].weight + values.at(-1)[0]);
  const logEvidence = logSum(says, 1)[0];
  if (logEvidence === -Infinity) return null;
  const weights = says.map((say) => Math.exp(say - logEvidence));
  // A plan leaves out a variable that has one state.
  const sums = sizes.map((size) => new Float64Array(size).fill(size === 1 ? 1 : 0));
  networks.forEach((network, k) => weights[k] && backward(network.factors, runs[k], weights[k], sums));
  const marginals = sums.map((parts) => {
    const total = parts.reduce((a, b) => a + b);
    return parts.map((part) => part / total);
  });
  return { marginals, weights, logEvidence };
}

// Of impossible findings, some that are impossible together, and of which none can be spared.
function conflict(networks, findings) {
  const kept = new Map(findings);
  for (const [variable, state] of findings) {
    kept.delete(variable);
    if (networks.some(({ factors }) => forward(factors, kept).at(-1)[0] > -Infinity)) kept.set(variable, state);
  }
  return kept;
}
