from tests.production.pictures import *
import time
def test_it(cluster):
    with Gallery() as g:
        t=time.time()
        cluster.crawl(g)
        cluster.wait_until_scanned(g.images)
        print(time.time()-t, len(cluster.candidates()))
    for p in cluster.processes: print(p.folder.name, p.log.read_text()[-2500:])
