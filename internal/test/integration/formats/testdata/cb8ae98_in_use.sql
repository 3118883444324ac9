-- A generator with a Window of 10 minutes and a sequence are in use.
-- server=postgres/1798845386763146 now=1798845387653063 node=0 ceiling=1798845987432113 ticket=50
INSERT INTO keywright_namespaces VALUES ('default', 'epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12', 0, 0, 6946300273981557824);
INSERT INTO keywright_nodes VALUES ('default', 0, '66058101750decf31d2ffbbb0b44022e', 'web:41', 1798845987432114, 1798845987515730, 7388423977006086364);
INSERT INTO keywright_sequences VALUES ('tickets', 1, 0, 50);
