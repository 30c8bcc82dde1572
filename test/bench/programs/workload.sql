PRAGMA temp_store = MEMORY;
DROP TABLE IF EXISTS orders;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, total REAL);
CREATE INDEX by_customer ON orders (customer);
WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
INSERT INTO orders SELECT i, 'customer ' || (i * 7919 % 1009), i % 97 * 1.5 FROM n;
SELECT customer, sum(total) FROM orders GROUP BY customer ORDER BY 2 DESC;
SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.total > b.total AND a.customer LIKE '%1%';
UPDATE orders SET total = total + 1 WHERE id % 2 = 0;
