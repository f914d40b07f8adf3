# faults: 3
command -v sqlite3 >/dev/null || exit 77
sqlite3 -box <<END
create table sale as with recursive n(i) as (select 1 union all select i + 1 from n where i < 20000 - ($1 = 1))
    select i % 3 as region, 1.0 / (i + ($1 = 2)) as amount from n order by random();
.timer on
select region, count(*) as sales, $([ "$1" = 3 ] && echo avg || echo sum)(amount) as total from sale group by region;
select datetime('now') as made;
END
