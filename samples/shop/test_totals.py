import unittest

import totals


class Totals(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(totals.add([]), 0)

    def test_cents(self):
        self.assertEqual(totals.add([150, 250]), 400)
