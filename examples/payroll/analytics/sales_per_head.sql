SELECT month, total / (SELECT count(*) FROM employees) AS sales_per_head
FROM monthly_totals
WHERE account = 'sales';
