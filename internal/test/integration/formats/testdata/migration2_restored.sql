-- A restore has lost a lease and some tickets. Nobody has used the server since.
-- server=postgres/1798846172864713 now=1798846174772139 node=1 ceiling=1798846771263447 ticket=100
INSERT INTO keywright_namespaces VALUES ('default', 'epoch=2024-01-01T00:00:00Z,tick=1ms,bits=41/10/12', 0, 0, 1300509766039919882);
INSERT INTO keywright_nodes VALUES ('default', 0, 'c33a359d635fc7aa6b856b87019509c0', 'web:41', 1798846770054837, 1798846770111714, 8546998303842355656);
INSERT INTO keywright_sequences VALUES ('tickets', 1, 0, 50);
DELETE FROM keywright_server;
INSERT INTO keywright_server VALUES (1, 'postgres/1798846168745897', '7725973653065132576/16408', 1798846169905297, 0, 1);
INSERT INTO keywright_reaches VALUES ('default', 601000000);
INSERT INTO keywright_sequence_notes VALUES ('tickets', 1, 'postgres/1798846168745897 1', 0, 0, 1000000, 10000, 1798846170206754);
