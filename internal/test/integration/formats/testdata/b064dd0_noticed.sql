-- A restore has lost a lease. A generator and the sequence have noticed the change.
-- server=postgres/1798845389700404 now=1798845394990743 node=1 ceiling=1798845988738046 ticket=1100
INSERT INTO keywright_namespaces VALUES ('default', 'epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12', 0, 0, 3722212210743668599);
INSERT INTO keywright_namespaces VALUES ('', 'server=postgres/1798845389700404 noticed=1798845394730900 previous_end=1798845394730900 lost_reach=601000000 reach=601000000 spare_start=0.567220', 0, 0, 1981769056297739851);
INSERT INTO keywright_nodes VALUES ('default', 0, 'c584060fb12e92398ae752f2f5a6f94b', 'web:41', 1798845987867011, 1798845987946942, 8700342804649024908);
INSERT INTO keywright_nodes VALUES ('default', 802, '348ab2a60eb9d7157a4e7d06e3d5fdb0', 'web:41', 1798845994698471, 1798845994770560, 2127623948381337271);
INSERT INTO keywright_sequences VALUES ('~keywright/failover/45a5c62241eec841f042aee5ae4626a4/postgres/1798845389700404', 0, 0, 50);
INSERT INTO keywright_sequences VALUES ('tickets', 1, 0, 1100);
