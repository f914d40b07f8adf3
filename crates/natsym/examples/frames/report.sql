-- The customers who have spent the most since a day.
SELECT c.name, count(*) AS orders, sum(o.amount) AS total
FROM orders o
JOIN customers c ON c.id = o.customer_id
WHERE o.status <> 'cancelled' AND o.placed >= DATE '2024-01-01'
GROUP BY c.name
HAVING sum(o.amount) > 100
ORDER BY total DESC
LIMIT 3
