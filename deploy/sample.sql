-- Made-up flights for `make run`: a file for each of three months.
CREATE TABLE flights AS
SELECT day::DATE AS day,
       month(day)::INTEGER AS month,
       ['AA', 'DL', 'UA'][1 + n % 3] AS carrier,
       (100 + n)::INTEGER AS flight,
       ['EWR', 'JFK', 'LGA'][1 + n // 3 % 3] AS origin,
       ['ATL', 'DEN', 'LAX', 'ORD'][1 + n % 4] AS dest,
       ((n * 37 + dayofyear(day) * 11) % 110 - 20)::INTEGER AS dep_delay
FROM range(DATE '2026-01-01', DATE '2026-04-01', INTERVAL 1 DAY) days (day), range(12) numbers (n)
ORDER BY day, flight;

COPY (FROM flights WHERE month = 1) TO 'flights-1.parquet';
COPY (FROM flights WHERE month = 2) TO 'flights-2.parquet';
COPY (FROM flights WHERE month = 3) TO 'flights-3.parquet';
