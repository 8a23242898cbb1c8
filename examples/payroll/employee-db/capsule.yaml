name: employee-db
description: The one record of who works here.
stage: deployed
core: true
compliance: [Personal data retention]
