# faults: 3
command -v python3 >/dev/null || exit 77
cat >test_bank.py <<END
import unittest
class Bank(unittest.TestCase):
    def test_deposit(self): self.assertNotEqual($1, 1)
    @unittest.skipIf($1 == 2, "no ledger")
    def test_transfer(self): print("moved", 30 if $1 == 3 else 25, "in", object())
    def test_close(self): sum(range(100000))
END
python3 -u -B -m unittest -v test_bank
