// A display's work for a second: painting, JSON, and a QML binding that the JIT compiles.
#include <QtCore>
#include <QtGui>
#include <QtQml>

static const char GAUGE[] = R"(import QtQml 2.0
QtObject {
	property int tick: 0
	property real angle: gauge(tick)
	function gauge(x) {
		var sum = 0
		for (var i = 0; i < 20000; i++)
			sum += Math.sin(i + x) * (i % 7)
		return sum
	}
})";

__attribute__((noipa)) void paintFrame()
{
	QImage image(320, 240, QImage::Format_ARGB32_Premultiplied);
	QLinearGradient gradient(0, 0, 320, 240);

	image.fill(0);
	gradient.setColorAt(0, Qt::red);
	gradient.setColorAt(1, QColor(0, 0, 255, 128));

	QPainter painter(&image);

	painter.setRenderHint(QPainter::Antialiasing);
	painter.setBrush(gradient);
	painter.drawEllipse(10, 10, 300, 220);

	QImage small = image.scaled(200, 150, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);

	painter.setOpacity(0.5);
	painter.drawImage(5, 5, small);
	painter.setOpacity(1);
	painter.drawImage(9, 9, small);
}

__attribute__((noipa)) void parseModel()
{
	QRegularExpression pattern("s(\\d+)5");
	QJsonArray items;

	for (int i = 0; i < 150; i++)
		items.append(QJsonObject{ { "id", i }, { "n", QString("s%1").arg(i) } });

	QVariant model = QJsonDocument::fromJson(QJsonDocument(items).toJson()).toVariant();

	for (const QVariant &item : model.toList())
		pattern.match(item.toMap()["n"].toString());
}

int main(int argc, char **argv)
{
	QCoreApplication application(argc, argv);
	QQmlEngine engine;
	QQmlComponent component(&engine);
	QTimer timer;
	int ticks = 0;

	component.setData(GAUGE, QUrl("file:///Gauge.qml"));

	QObject *gauge = component.create();

	if (!gauge) {
		qWarning() << component.errors();
		return 1;
	}
	QObject::connect(&timer, &QTimer::timeout, [&] {
		gauge->setProperty("tick", ++ticks);
		paintFrame();
		parseModel();
	});
	timer.start(0);
	QTimer::singleShot(1000, &application, &QCoreApplication::quit);
	return application.exec();
}
