CREATE TABLE customers (
  id BIGINT PRIMARY KEY,
  name VARCHAR(40) NOT NULL,
  country CHAR(2)
);

CREATE TABLE orders (
  id BIGINT PRIMARY KEY,
  customer_id BIGINT REFERENCES customers,
  placed DATE NOT NULL,
  status VARCHAR(12) NOT NULL,
  amount DECIMAL(10, 2)
);
