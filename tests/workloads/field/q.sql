create table t(a integer primary key, b text, c real);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 30000)
	insert into t select i, hex(randomblob(8)), i * 1.5 from n;
create index ib on t(b);
select count(*), sum(x.c) from t x join t y on x.b = y.b where x.b like '%A%';
