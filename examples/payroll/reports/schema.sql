CREATE TABLE ledger_entries (
    account text NOT NULL,
    amount  numeric NOT NULL,
    booked  date NOT NULL DEFAULT current_date
);

CREATE VIEW monthly_totals AS
SELECT account, date_trunc('month', booked) AS month, sum(amount) AS total
FROM ledger_entries
GROUP BY 1, 2;
