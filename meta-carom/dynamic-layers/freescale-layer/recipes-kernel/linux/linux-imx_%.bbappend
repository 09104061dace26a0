require carom-imx6.inc
