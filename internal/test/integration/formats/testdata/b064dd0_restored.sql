-- A restore has lost a lease and some tickets. Nobody has used the server since.
-- server=postgres/1798845389700404 now=1798845394638727 node=1 ceiling=1798845988738046 ticket=100
INSERT INTO keywright_namespaces VALUES ('', 'server=postgres/1798845386763146 noticed=0 previous_end=0 lost_reach=0 reach=601000000 spare_start=0.000000', 0, 0, 8616931840038557410);
INSERT INTO keywright_namespaces VALUES ('default', 'epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12', 0, 0, 3722212210743668599);
INSERT INTO keywright_nodes VALUES ('default', 0, 'c584060fb12e92398ae752f2f5a6f94b', 'web:41', 1798845987867011, 1798845987946942, 8700342804649024908);
INSERT INTO keywright_sequences VALUES ('tickets', 1, 0, 50);
