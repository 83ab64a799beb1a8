const VAT_RATE = 0.2;

export const invoiceTotal = (lines) => lines.reduce((sum, line) => sum + line.price, 0) * (1 + VAT_RATE);

export const isRefundable = (invoice, now) => now - invoice.paidAt < 30 * 86_400_000;
