// A shop with a defect that no test from a fresh start finds. It shows only once the till roll has wrapped
// round, and only if a payment then times out and its second try is declined.
import { appendFileSync } from "node:fs";
import { choice, desireSnapshot, isValidationRun } from "fuzzy-monkey/field";

const PRICES = new Map([
  ["tea", 3],
  ["cake", 5],
]);
const ROLL_LINES = 16;

export class Shop {
  stock = { tea: 1e9, cake: 1e9 };
  takings = 0;
  sales = 0;
  /** The latest sales, in a ring. */
  roll = [];

  /** `ledger` is the file for payments that went wrong. */
  constructor(ledger) {
    this.ledger = ledger;
  }

  async order(item, count) {
    desireSnapshot("order", () => ({ sales: this.sales, takings: this.takings }));
    // Customers seldom send these, so copies do.
    if (isValidationRun()) count = choice([1, 0, 2e9], "count");
    if (!PRICES.has(item) || !Number.isInteger(count) || count < 1) {
      return { status: 400, text: "order tea or cake, one or more" };
    }
    if (count > this.stock[item]) {
      return { status: 409, text: `there is not so much ${item}` };
    }
    const sale = { item, count, price: count * PRICES.get(item) };
    const payment = await this.pay("payment");
    if (payment === "declined") {
      return { status: 402, text: "declined" };
    }
    // A payment that timed out may have gone through, so the goods are set aside.
    const number = this.book(sale);
    if (payment === "timeout" && (await this.pay("second try")) !== "accepted") {
      this.cancel(number);
      return { status: 402, text: "declined" };
    }
    return { status: 200, text: `${count} ${item} for ${sale.price}` };
  }

  /** Stands for a call to a bank, which accepts all that a test sends it. */
  async pay(what) {
    return choice(what === "payment" ? ["accepted", "declined", "timeout"] : ["accepted", "declined"], what);
  }

  book(sale) {
    this.stock[sale.item] -= sale.count;
    this.takings += sale.price;
    this.roll[this.sales % ROLL_LINES] = sale;
    return this.sales++;
  }

  cancel(number) {
    // The defect: this lacks `% ROLL_LINES`.
    const sale = this.roll[number];
    this.stock[sale.item] += sale.count;
    this.takings -= sale.price;
    appendFileSync(this.ledger, `cancelled sale ${number}\n`);
  }
}
