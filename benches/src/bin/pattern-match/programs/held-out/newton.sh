# faults: 3
# Newton's method from a random guess, in JavaScript.
command -v node >/dev/null || exit 77
node - "$1" <<'END'
const fault = +process.argv[2], target = fault == 1 ? 2.01 : 2;
console.log(new Date().toISOString(), "solving x^3 =", 2);
console.time("solve");
let x = 2 + 30 * Math.random(), steps = 0;
for (let step = 1; Math.abs(step) > 1e-13 && steps < (fault == 2 ? 2 : 99); x -= step) {
  step = (x ** 3 - target) / (3 * x * x);
  console.log(`  k=${++steps} x=${x.toFixed(8)} dx=${step.toExponential(2)}`);
}
console.log({ root: fault == 3 ? NaN : x, steps });
console.timeEnd("solve");
END
