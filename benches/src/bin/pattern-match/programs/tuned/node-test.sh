# faults: 3
command -v node >/dev/null || exit 77
cat >queue.test.js <<END
const { test } = require("node:test"), assert = require("node:assert");
test("starts empty", () => assert.equal([].length, 0));
test("keeps order", async () => assert.notEqual($1, 1));
test("drains", { skip: $1 == 2 }, () => {});
if ($1 != 3) test("grows", () => assert.ok(new Array(1000).length));
END
node --test --test-reporter=tap queue.test.js
